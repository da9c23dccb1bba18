"""The container's health check. It imports nothing of the bot's, so that it starts at once."""

import os
import sys
from http.client import HTTPConnection

if __name__ == "__main__":
    connection = HTTPConnection("127.0.0.1", int(os.environ["GREENROOM_MONITOR_PORT"]), timeout=8)
    try:
        connection.request("GET", "/healthz")
        answer = connection.getresponse()
    except OSError as error:
        sys.exit(f"The bot does not answer ({error}). Its log says why.")
    print(answer.read().decode().strip())
    sys.exit(answer.status != 200)
