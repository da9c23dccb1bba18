from bot.cli.progress import terminal_progress

HIDE_CURSOR, SHOW_CURSOR = "\x1b[?25l", "\x1b[?25h"


def test_a_pipe_gets_a_few_plain_lines(capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "0")
    with terminal_progress() as progress:
        progress("Cached", 1, 1)
        for done in range(0, 5_000_001, 10_000):
            progress("Downloading [red]", done, 5_000_000)
        progress("Loading", 0, None)
    progress("Too late", 0, None)
    out, err = capsys.readouterr()
    assert out == ""
    assert err.splitlines() == [
        *(f"Downloading [red]: {percent}% of 5 MB" for percent in (0, 20, 40, 60, 80)),
        "Downloading [red]: done",
        "Loading...",
    ]


def test_a_terminal_is_held_only_while_a_task_runs(capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    with terminal_progress() as progress:
        assert capsys.readouterr().err == ""
        for task in ("First [/x]", "Second"):
            progress(task, 1, 4)
            print("The story.")
            progress(task, 4, 4)
            out, err = capsys.readouterr()
            assert out == "The story.\n"
            assert err.index(HIDE_CURSOR) < err.index(task) < err.index(SHOW_CURSOR)
        progress("Abandoned", 0, None)
    assert SHOW_CURSOR in capsys.readouterr().err
