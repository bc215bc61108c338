"""`cloche usage`."""

from harness.probes import MIB


def test_the_table_and_the_json_show_what_the_sandbox_holds(client, box):
    box.put("filler", bytes(8 * MIB)).ok()
    client.output("process", "start", box.id, "--", "sleep", "1000")

    usage = client.json("usage", box.id)
    assert usage["processes"] == 1
    assert usage["memory_bytes"] > 0
    assert 8 * MIB <= usage["disk_bytes"] < 9 * MIB

    heading, row = client.output("usage", box.id).splitlines()
    assert row[heading.index("PROCESSES") :].startswith("1 ")
    assert row[heading.index("DISK") :].startswith(f"{usage['disk_bytes'] / MIB:.1f} MiB")


def test_an_unknown_sandbox_is_named(client):
    assert '"absent"' in client.complaint(1, "usage", "absent")
