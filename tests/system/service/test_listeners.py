"""Where a node listens, and with which certificates."""

import json
import signal
import subprocess
from contextlib import closing
from dataclasses import replace

import pytest
from harness.machines import refusal_to_serve, write_config
from harness.previews import start_app
from harness.users import IS_ROOT
from harness.waiting import PATIENCE
from service.secure import NODE_NAME, PREVIEW_NAME, SecureService, SecureVisitor, put_in_place
from service.support import printed, service_config, token_of

EVERYWHERE = "0.0.0.0:0"
DAMAGES = ["another key", "no key", "an empty file", "half a file", "DER", "a password"]


def damage(folder, how, authority):
    """Returns the name of the file that is then at fault."""
    certificate, key = folder / "node.crt", folder / "node.key"
    match how:
        case "another key":
            key.write_bytes(authority.issue(NODE_NAME).key.read_bytes())
        case "no key":
            key.unlink()
        case "a password":
            command = ["openssl", "pkey", "-in", key, "-aes128", "-passout", "pass:word"]
            key.write_bytes(subprocess.check_output(command))
        case "an empty file":
            certificate.write_bytes(b"")
        case "half a file":
            certificate.write_bytes(certificate.read_bytes()[:300])
        case "DER":
            certificate.write_bytes(authority.issue(NODE_NAME).der())
    return key.name if how in ("another key", "no key", "a password") else certificate.name


@pytest.fixture(scope="module")
def node(checked_site, folder, authority):
    http = {
        "tls": put_in_place(authority.issue(NODE_NAME), folder),
        "preview_listen": "127.0.0.1:0",
        "preview_tls": put_in_place(authority.issue(PREVIEW_NAME), folder, "previews"),
    }
    with SecureService(checked_site, folder, service_config(http=http), authority) as running:
        yield running


@pytest.fixture
def cut_off(site):
    """Its node has a network of its own with nothing on it, whatever address it listens on."""
    return replace(site, launcher=["unshare", "--net", *([] if IS_ROOT else ["-c"])])


def serve_briefly(site, home, listen, then=lambda endpoints: None, how=signal.SIGTERM):
    """Returns the URLs that it announced, which `then` gets while it runs."""
    arguments = ["serve", "--config", home / "config.json", "--listen", listen]
    with site.popen(arguments, home, stdout=subprocess.PIPE) as process:
        try:
            urls = [one["url"] for one in json.loads(process.stdout.readline())["endpoints"]]
            then(urls)
        finally:
            process.send_signal(how)
        assert process.wait(PATIENCE) in (0, -signal.SIGKILL)
    return urls


def test_a_new_certificate_serves_new_connections_and_old_ones_go_on(node, folder, authority):
    renewed = authority.issue(NODE_NAME)
    with closing(node.api.connect()) as old:
        old.connect()
        put_in_place(renewed, folder)
        assert node.api.certificate() == renewed.der()

        old.request("GET", "/healthz")
        assert old.getresponse().status == 200
        assert old.sock.getpeercert(binary_form=True) != renewed.der()


def test_a_certificate_is_renewed_by_turning_links(node, folder, authority):
    for renewed in (authority.issue(NODE_NAME), authority.issue(NODE_NAME)):
        for name, target in (("node.crt", renewed.pem), ("node.key", renewed.key)):
            (folder / "link").symlink_to(target)
            (folder / "link").replace(folder / name)
        assert node.api.certificate() == renewed.der()


def test_a_chain_saved_on_windows_is_read(node, folder, authority):
    renewed = authority.issue(NODE_NAME)
    put_in_place(renewed, folder)
    chain = renewed.pem.read_text() + authority.pem.read_text()
    (folder / "node.crt").write_text(chain, "utf-8-sig", newline="\r\n")
    assert node.api.certificate() == renewed.der()


@pytest.mark.parametrize("how", DAMAGES)
def test_a_bad_pair_leaves_the_old_one_in_use_until_it_is_mended(node, folder, authority, how):
    old, mended = authority.issue(NODE_NAME), authority.issue(NODE_NAME)
    put_in_place(old, folder)
    assert node.api.certificate() == old.der()

    earlier = len(node.log())
    at_fault = damage(folder, how, authority)
    assert [node.api.certificate() for _ in range(2)] == [old.der()] * 2
    (warning,) = (line for line in node.log()[earlier:].splitlines() if "keeping the old" in line)
    assert at_fault in warning

    put_in_place(mended, folder)
    assert node.api.certificate() == mended.der()


@pytest.mark.parametrize("how", DAMAGES)
def test_a_node_does_not_start_with_a_bad_pair(site, home, authority, how):
    config = service_config(http={"tls": put_in_place(authority.issue(NODE_NAME), home)})
    at_fault = damage(home, how, authority)
    assert at_fault in refusal_to_serve(site, home, write_config(home, config))


def test_previews_have_a_port_and_a_certificate_of_their_own(node):
    with node.api.create() as box:
        visitor = SecureVisitor(box, start_app(box), PREVIEW_NAME)
        assert visitor.port != node.api.port
        assert visitor.request("GET", "/static/app.js").body == b"start()"

        as_api = node.api.headers() | {"Host": PREVIEW_NAME}
        assert visitor.request("GET", "/v1/sandboxes", headers=as_api).status == 403


@pytest.mark.parametrize("which", ["listen", "preview_listen"])
def test_plain_http_beyond_loopback_is_refused_with_both_remedies(cut_off, home, which):
    config = write_config(home, service_config(http={which: EVERYWHERE}))
    listen = EVERYWHERE if which == "listen" else f"unix:{home}/api.sock"
    message = refusal_to_serve(cut_off, home, config, listen)
    assert "plugins.http.tls" in message and "plugins.http.allow_remote_plaintext" in message


def test_either_remedy_lets_it_start(cut_off, home, authority):
    tls = put_in_place(authority.issue(NODE_NAME), home)
    for scheme, http in {"https": {"tls": tls}, "http": {"allow_remote_plaintext": True}}.items():
        write_config(home, service_config(http=http))
        (url,) = serve_briefly(cut_off, home, EVERYWHERE)
        assert url.startswith(f"{scheme}://0.0.0.0:")


def test_a_unix_socket_serves_local_clients_beside_tls_and_needs_a_token(site, home, authority):
    http = {"socket": "api.sock", "tls": put_in_place(authority.issue(NODE_NAME), home)}
    write_config(home, service_config(http=http))

    def use(urls):
        assert json.loads(printed(site.run(["ls", "--json"], home))) == []
        as_red = {"CLOCHE_URL": urls[0], "CLOCHE_TOKEN": token_of("red")}
        seen = json.loads(printed(site.run(["top", "--json"], home, as_red)))
        assert [one["name"] for one in seen["tenants"]] == ["red"]
        assert b"not valid" in site.run(["ls"], home, as_red | {"CLOCHE_TOKEN": "wrong"}).stderr

    # The second finds the socket that the first has left behind.
    for how in (signal.SIGKILL, signal.SIGTERM):
        local, remote = serve_briefly(site, home, "127.0.0.1:0", use, how)
        assert (local, remote[:8]) == (f"unix:{home}/api.sock", "https://")


def test_a_file_where_the_socket_is_to_be_is_left_alone(site, home):
    (home / "notes").write_text("kept")
    config = write_config(home, service_config(http={"socket": "notes"}))
    assert "notes" in refusal_to_serve(site, home, config)
    assert (home / "notes").read_text() == "kept"
