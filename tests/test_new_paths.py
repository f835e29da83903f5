"""The names that work gets when the user gives none."""

import subprocess
import sys


def test_two_commands_that_start_in_the_same_second_get_folders_of_their_own():
    script = """if True:
        import time
        from takamatsu.files import new_path
        time.strftime = lambda form: "noon"
        print(new_path().name)
    """
    first, second = (subprocess.check_output([sys.executable, "-c", script]) for _ in range(2))
    assert first != second and first.startswith(b"noon") and second.startswith(b"noon")
