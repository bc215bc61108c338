"""Git repositories in a sandbox, worked through the API."""


class Repository:
    def __init__(self, box, path):
        self.box = box
        self.path = path

    @classmethod
    def start(cls, box, path="repo"):
        """On the branch main, with no commit yet."""
        box.output(["git", "init", "--template=", "--initial-branch=main", path])
        return cls(box, path)

    def post(self, operation, /, **body):
        return self.box.post(f"git/{operation}", path=self.path, **body)

    def query(self, operation, /, **query):
        return self.box.query(f"git/{operation}", path=self.path, **query)

    def delete_branch(self, name, **query):
        return self.box.delete("git/branches", path=self.path, name=name, **query)

    def shell(self, line):
        return self.box.output(line, cwd=self.path)

    def commit(self, line):
        """Commits what a shell line changes, and returns the commit's id."""
        commit = "git -c user.name=Test -c user.email=test@example.com commit -qm Change"
        return self.shell(f"{line}; git add -A && {commit} && git rev-parse HEAD").strip()


def changes(status):
    return {file["path"]: (file["staged"], file["unstaged"]) for file in status["files"]}
