"""A create that names a registry's image pulls it, where the operator allows."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.machines import plain_config, plain_node, refusal_to_serve, write_config
from images.support import (
    image_cli,
    leaving_nothing,
    leftovers,
    lone_node,
    mark_of,
    new_image,
    new_name,
)


@pytest.fixture(scope="module")
def allowed(registry):
    return {"registries": [f"{registry.host}/team"]}


@pytest.fixture(scope="module")
def puller(site, scratch, allowed):
    with lone_node(site, scratch / "puller", **allowed) as running:
        yield running


def assert_not_allowed(node, reference):
    with leaving_nothing(node):
        message = node.api.try_create(image=reference).refused(422, "image_unavailable")
    assert "plugins.images.registries" in message


def test_by_default_no_registry_is_asked(node, registry):
    reference = registry.push("team/unasked:1", new_image())
    assert_not_allowed(node, reference)
    assert "GET /v2/team/unasked/manifests" not in registry.log()


def test_run_pulls_an_allowed_image_once(puller, registry):
    image = new_image()
    reference = registry.push("team/deep/app:1", image)
    for _ in range(2):
        result = puller.cli("run", "--image", reference, "--", "cat", "/mark")
        assert result.stdout.decode() == image.mark, result.stderr
        assert registry.downloads(image.blobs[-1]) == 1

    record = puller.api.get("images", reference).ok()
    assert (record["origin"], record["digest"]) == ("pulled", image.digest)


@pytest.mark.parametrize("path", ["other/app", "teams/app", "other/team/app"])
def test_a_path_outside_the_allowed_one_is_refused(puller, registry, path):
    assert_not_allowed(puller, registry.push(f"{path}:1", new_image()))


def test_dots_do_not_lead_out_of_the_allowed_path(puller, registry):
    registry.push("outside:1", new_image())
    reply = puller.api.try_create(image=f"{registry.host}/team/../outside:1")
    assert "there is no image" in reply.refused(422, "image_unavailable")


def test_a_reference_without_a_host_means_the_first_registry(puller, registry):
    image = new_image()
    registry.push("team/short:1", image)
    assert mark_of(puller, "short:1") == image.mark


@pytest.mark.parametrize("is_short", [True, False])
def test_an_import_moves_a_tag_whether_or_not_it_names_the_host(puller, registry, is_short):
    short = f"{new_name()}:1"
    registry.push(f"team/{short}", new_image())
    mark_of(puller, short)

    moved = new_image()
    whole = registry.push(f"team/{short}", moved)
    image_cli(puller, "import", short if is_short else whole)
    assert mark_of(puller, short) == moved.mark


def test_a_lone_word_is_never_pulled(puller, registry):
    registry.push("team/word:latest", new_image())
    reply = puller.api.try_create(image="word")
    assert 'there is no image "word"' in reply.refused(422, "image_unavailable")


def test_a_failed_pull_is_not_remembered(puller, registry):
    reference = f"{registry.host}/team/late:1"
    with leaving_nothing(puller):
        message = puller.api.try_create(image=reference).refused(422, "image_unavailable")
    assert f"cannot pull {reference}" in message

    image = new_image()
    assert mark_of(puller, registry.push("team/late:1", image)) == image.mark


def test_a_node_that_does_not_allow_it_refuses_what_another_has_pulled(puller, registry, home):
    image = new_image()
    reference = registry.push("team/earlier:1", image)
    assert mark_of(puller, reference) == image.mark
    with plain_node(puller.site, home) as strict:
        assert_not_allowed(strict, reference)


def test_creates_at_once_share_one_pull(puller, registry):
    image = new_image()
    reference = registry.push("team/crowded:1", image)
    with ThreadPoolExecutor(6) as threads:
        assert set(threads.map(mark_of, [puller] * 6, [reference] * 6)) == {image.mark}
    assert registry.downloads(image.blobs[-1]) == 1


def test_nodes_with_one_cache_share_one_pull(puller, registry, allowed, home):
    image = new_image()
    reference = registry.push("team/shared:1", image)
    with plain_node(puller.site, home, images=allowed) as other, ThreadPoolExecutor(4) as threads:
        assert set(threads.map(mark_of, [puller, other] * 2, [reference] * 4)) == {image.mark}
    assert registry.downloads(image.blobs[-1]) == 1
    assert leftovers(puller) == []


def test_a_pulled_image_that_was_removed_is_pulled_anew(puller, registry):
    old, new = new_image(), new_image()
    reference = registry.push("team/moved:1", old)
    assert mark_of(puller, reference) == old.mark
    registry.push("team/moved:1", new)
    assert mark_of(puller, reference) == old.mark

    puller.api.delete("images", reference).ok(204)
    assert mark_of(puller, reference) == new.mark


def test_a_registry_with_a_scheme_is_refused_at_the_start(node, home):
    config = plain_config(images={"registries": ["https://example.com"]})
    assert "without a scheme" in refusal_to_serve(node.site, home, write_config(home, config))
