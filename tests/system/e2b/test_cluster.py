"""The scenario, through a node of a cluster that is full, so that another runs each sandbox."""

from contextlib import ExitStack

from cluster.support import fill
from harness.cluster import TENANT_TOKENS, Cluster, until_together
from harness.cluster_servers import Doorway
from harness.thoroughness import only_if_thorough

from .nodes import DOMAIN, TEMPLATES, sdk_env
from .scenarios import EXPECTED, play_in_python


@only_if_thorough
def test_a_node_serves_the_sandboxes_of_another(site, home):
    with ExitStack() as stack:
        cluster = Cluster(stack, site, home)
        doorway = stack.enter_context(Doorway(home / "e2b.sock"))
        e2b = {"listen": f"unix:{doorway.target}", "domain": DOMAIN, "templates": TEMPLATES}

        dialled, other = (cluster.new_member(name, site) for name in ("dialled", "other"))
        dialled.config["plugins"]["e2b"] = {"enabled": True, **e2b}
        until_together(stack.enter_context(dialled), stack.enter_context(other))
        fill(dialled)

        env = sdk_env(doorway.url, TENANT_TOKENS["ant"])
        assert play_in_python("newest", site.cache, env, "async") == EXPECTED
