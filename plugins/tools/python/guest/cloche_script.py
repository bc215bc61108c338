"""Waits for one script, and runs it as the main module.

Usage: cloche_script.py OUTPUT_FOLDER

It prints one byte when it is ready. Then stdin gives "r" to run or "c" to check, and the script.
Each sandbox pays for what this imports, so that is nothing that has to be read from a file.
"""

import gc
import os
import sys

import cloche_setting

SCRIPT = "/tmp/script.py"


def check(source: str) -> None:
    try:
        compile(source, SCRIPT, "exec", dont_inherit=True)
    except SyntaxError as error:
        place = f" at line {error.lineno}" if error.lineno else ""
        text = f": {error.text.strip()}" if error.text and error.text.strip() else ""
        print(f"{type(error).__name__}{place}: {error.msg}{text}")
        sys.exit(1)
    except (ValueError, RecursionError, MemoryError) as error:
        print(f"{type(error).__name__}: {error}")
        sys.exit(1)


def run(source: str) -> None:
    module = type(sys)("__main__")
    module.__file__ = SCRIPT
    sys.modules[__name__ + "_runner"] = sys.modules["__main__"]
    sys.modules["__main__"] = module
    sys.argv[:] = [SCRIPT]

    try:
        exec(compile(source, SCRIPT, "exec", dont_inherit=True), module.__dict__)
    except SystemExit:
        raise
    except BaseException as error:
        trace = error.__traceback__ and error.__traceback__.tb_next
        sys.excepthook(type(error), error.with_traceback(trace), trace)
        sys.exit(1)
    finally:
        if "matplotlib.pyplot" in sys.modules:
            import cloche_figures

            cloche_figures.show_the_rest()


def main() -> None:
    cloche_setting.prepare(sys.argv[1])

    # What is loaded by now need not be searched for garbage at exit, which halves its cost.
    gc.freeze()

    # Tracebacks, inspect and multiprocessing all want a real file.
    with open(SCRIPT, "wb") as file:
        os.write(1, b"!")
        request = sys.stdin.buffer.read()
        file.write(request[1:])

    (run if request.startswith(b"r") else check)(request[1:].decode())


if __name__ == "__main__":
    main()
