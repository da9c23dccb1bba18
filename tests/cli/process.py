"""The real `greenroom` command, in a process of its own."""

import asyncio
import os
import sys
from asyncio.subprocess import PIPE


async def start(*arguments, cwd, env, program=(sys.executable, "-m", "bot.cli")):
    return await asyncio.create_subprocess_exec(
        *program, *arguments, cwd=cwd, env=os.environ | env, stdin=PIPE, stdout=PIPE, stderr=PIPE
    )


async def run(*arguments, lines=(), **where):
    """Returns the exit code, stdout and stderr."""
    process = await start(*arguments, **where)
    out, err = await process.communicate("".join(f"{line}\n" for line in lines).encode())
    assert b"Traceback" not in err and b'File "' not in err, err.decode()
    return process.returncode, out.decode(), err.decode()
