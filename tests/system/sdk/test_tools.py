"""Tools, and those for Python above all."""

import base64

from sdk.results import holds

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))


def test_tools_are_listed_with_their_schemas(both):
    tools = {tool["name"]: tool for tool in both.call("listTools")}
    assert tools["execute_python"]["input_schema"]["required"] == ["script"]


def test_a_script_gives_its_output_and_its_files(sdk):
    script = f"print(6 * 7); open('out/plot.png', 'wb').write({PNG!r})"
    result = sdk.call("callTool", name="execute_python", arguments={"script": script})

    assert holds(result["structured"], stdout="42\n", exit_code=0)
    (image,) = (part for part in result["content"] if part["type"] == "image")
    assert holds(image, data=base64.b64encode(PNG).decode(), mime_type="image/png")


def test_cells_share_their_variables(sdk, own_box):
    def run(code, **options):
        arguments = {"sandbox_id": own_box.id, "code": code, **options}
        return sdk.call("callTool", name="run_python_cell", arguments=arguments)

    run("x = 6")
    assert "42" in run("x * 7")["content"][0]["text"]
    assert run("1 / 0")["structured"]["exception"]["name"] == "ZeroDivisionError"


def test_work_that_went_badly_is_a_result_and_a_bad_call_is_an_error(sdk, both, box):
    slow = {"sandbox_id": box.id, "command": "sleep 3000", "timeout_seconds": 0.02}
    assert sdk.call("callTool", name="exec", arguments=slow)["is_error"]

    assert both.fail("callTool", name="execute_python", arguments={})["code"] == "invalid_argument"
    assert both.fail("callTool", name="nope", arguments={})["code"] == "not_found"
