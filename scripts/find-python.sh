# Sourced by the other scripts. Sets $python to Python 3.11 or newer, or exits.
for python in python3 python python3.13 python3.12 python3.11 python3.14 ""; do
    if [ -z "$python" ]; then
        echo "Greenroom needs Python 3.11 or newer: https://www.python.org/downloads/" >&2
        exit 1
    fi
    if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
        break
    fi
done
