"""Limits on how much of a failed program's stderr an error quotes."""

from limits.support import each


def break_python(box, line):
    path = box.output("command -v python3").strip()
    box.output(["rm", path])
    box.put(path, f"#!/bin/sh\n{line}\n".encode())
    box.output(["chmod", "755", path])


def of_a_kernel(caller, line):
    break_python(caller.box, line)
    call = {"sandbox_id": caller.box.id, "code": "1"}
    return caller.box.api.request("POST", "/v1/tools/run_python_cell", call).body


def of_the_interpreter(caller, line):
    break_python(caller.box, line)
    return caller.post("/contexts", {}, port=49999).body


FAILURES = {
    "kernel": (1000, of_a_kernel),
    "interpreter": (1024, of_the_interpreter),
}


@each(FAILURES)
def test_its_end_is_kept(caller, row):
    limit, error_of = row
    most = "!".ljust(limit, "x")
    for said in (most, "!" + most):
        error = error_of(caller, f"printf {said} >&2; exit 3").decode()
        assert (most in error, "!!" in error) == (True, False), error
