"""Variables and flags mean the same as people leave them, or the cause is named."""

import json

import pytest
from harness.machines import plain_config, write_config
from plugins.support import statuses
from saved_forms.forms import each_value


def finds_the_node(site, home, env):
    done = site.run(["ls"], home, env)
    assert done.returncode == 0, done.stderr


@each_value
@pytest.mark.parametrize("name", ["CLOCHE_URL", "CLOCHE_TOKEN"])
def test_a_clients_variable(node, home, name, spelt):
    env = node.client_env()
    finds_the_node(node.site, home, env | {name: spelt(env[name])})


@each_value
def test_the_data_folder(node, home, spelt):
    """A client that looks elsewhere would go on to the usual port, so this asks for a node."""
    config = write_config(home, plain_config())
    arguments = ["serve", "--config", config, "--listen", "no port"]
    done = node.site.run(arguments, home, {"CLOCHE_DATA_DIR": spelt(node.data_dir)})
    assert done.returncode != 0 and str(node.data_dir).encode() in done.stderr, done.stderr


@each_value
def test_the_config_file(site, home, spelt):
    config = write_config(home, plain_config(pool={"enabled": False}))
    done = site.run(["plugins", "--json"], home, {"CLOCHE_CONFIG": spelt(config)})
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == list(statuses(site, home, config).values())


FLAGS = [
    ("--cpus", " 2\r", "cpus", 2),
    ("--memory", " 0.5 gIb\r", "memory_mb", 512),
    ("--disk", "1g ", "disk_mb", 1024),
]

MISTAKES = [
    ("--backend", "Namespace", 'did you mean "namespace"'),
    ("--backend", "namespace\r", r'"namespace\x0d"'),
    ("--memory", "1,5G", 'such as 512M or 2G, not "1,5G"'),
    ("--ttl", "1h30m", 'such as 10m or 2h, not "1h30m"'),
    ("--image", "Base", '"Base"'),
    ("--allow-host", "example.test ", '"example.test "'),
]


@pytest.mark.parametrize(("flag", "text", "key", "value"), FLAGS)
def test_a_flag(node, flag, text, key, value):
    done = node.cli("create", flag, text, "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)[key] == value


@pytest.mark.parametrize(("flag", "text", "words"), MISTAKES)
def test_a_flag_that_is_refused_is_quoted(node, flag, text, words):
    done = node.cli("create", flag, text)
    assert done.returncode != 0 and words in done.stderr.decode(), done.stderr
