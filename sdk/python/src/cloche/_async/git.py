"""Repositories in a sandbox, by way of the image's own git."""

from collections.abc import Sequence

from ..models import GitBranches, GitDiff, GitPullStrategy, GitPushed, GitStatus
from .group import AsyncGroup
from .link import Call


class AsyncGit(AsyncGroup):
    """`path` is the repository or a folder in it, and by default the working directory."""

    async def clone(
        self,
        url: str,
        *,
        path: str | None = None,
        user: str | None = None,
        branch: str | None = None,
        depth: int | None = None,
    ) -> GitStatus:
        """The URL is reached from inside the sandbox. `path` is where the clone goes."""
        body = {"url": url, "path": path, "user": user, "branch": branch, "depth": depth}
        return await self._link.post(GitStatus, "/git/clone", body)

    async def status(self, *, path: str | None = None, user: str | None = None) -> GitStatus:
        return await self._link.get(GitStatus, "/git/status", {"path": path, "user": user})

    async def diff(
        self,
        *,
        path: str | None = None,
        user: str | None = None,
        staged: bool | None = None,
        from_: str | None = None,
        to: str | None = None,
        files: Sequence[str] | None = None,
    ) -> GitDiff:
        """By default, the working tree against the index."""
        sides = {"staged": staged, "from": from_, "to": to}
        query = {"path": path, "user": user, "files": files, **sides}
        return await self._link.get(GitDiff, "/git/diff", query)

    async def add(
        self,
        files: Sequence[str] | None = None,
        *,
        path: str | None = None,
        user: str | None = None,
    ) -> GitStatus:
        """Without `files`, it stages every change."""
        body = {"files": files, "path": path, "user": user}
        return await self._link.post(GitStatus, "/git/add", body)

    async def commit(
        self,
        message: str,
        *,
        path: str | None = None,
        user: str | None = None,
        author_name: str | None = None,
        author_email: str | None = None,
        all: bool | None = None,
        allow_empty: bool | None = None,
    ) -> GitStatus:
        """Commits what is staged, or with `all` every change to a tracked file."""
        author = {"author_name": author_name, "author_email": author_email}
        what = {"message": message, "all": all, "allow_empty": allow_empty}
        body = {"path": path, "user": user, **author, **what}
        return await self._link.post(GitStatus, "/git/commit", body)

    async def list_branches(
        self, *, path: str | None = None, user: str | None = None
    ) -> GitBranches:
        """Both local and remote ones."""
        return await self._link.get(GitBranches, "/git/branches", {"path": path, "user": user})

    async def create_branch(
        self,
        name: str,
        *,
        path: str | None = None,
        user: str | None = None,
        from_: str | None = None,
    ) -> GitBranches:
        """It starts at `from_`, or at HEAD."""
        body = {"name": name, "path": path, "user": user, "from": from_}
        return await self._link.post(GitBranches, "/git/branches", body)

    async def delete_branch(
        self,
        name: str,
        *,
        path: str | None = None,
        user: str | None = None,
        force: bool | None = None,
    ) -> GitBranches:
        """One that is not merged needs `force`."""
        query = {"name": name, "path": path, "user": user, "force": force}
        return await self._link.ask(GitBranches, Call("DELETE", "/git/branches", query))

    async def checkout(
        self,
        ref: str,
        *,
        path: str | None = None,
        user: str | None = None,
        create: bool | None = None,
    ) -> GitStatus:
        """`ref` is a branch, a tag or a commit. With `create`, it makes the branch first."""
        body = {"ref": ref, "path": path, "user": user, "create": create}
        return await self._link.post(GitStatus, "/git/checkout", body)

    async def pull(
        self,
        *,
        path: str | None = None,
        user: str | None = None,
        remote: str | None = None,
        branch: str | None = None,
        strategy: GitPullStrategy | None = None,
    ) -> GitStatus:
        """It only fast-forwards, unless `strategy` says otherwise."""
        body = {"path": path, "user": user, "remote": remote, "branch": branch}
        return await self._link.post(GitStatus, "/git/pull", {**body, "strategy": strategy})

    async def push(
        self,
        *,
        path: str | None = None,
        user: str | None = None,
        remote: str | None = None,
        branch: str | None = None,
        force: bool | None = None,
    ) -> GitPushed:
        """`force` overwrites the remote branch only if it is as last fetched."""
        body = {"path": path, "user": user, "remote": remote, "branch": branch}
        return await self._link.post(GitPushed, "/git/push", {**body, "force": force})
