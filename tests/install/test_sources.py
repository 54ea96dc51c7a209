"""The sdist and a git URL, each built by pip into a new virtual environment."""

from support import hosts, packages
from support.environments import Environment


def test_the_sdist(tmp_path):
    Environment(tmp_path, packages.find(".tar.gz")).assert_works()


def test_a_git_url(tmp_path):
    """The repository is a new one, so that changes not yet committed are tested too."""
    source = packages.unpack(".tar.gz", tmp_path)
    (source / "PKG-INFO").unlink()
    for command in (["init"], ["add", "."], ["commit", "--message", "Everything"]):
        hosts.run(["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *command], cwd=source)
    Environment(tmp_path / "venv", f"git+{source.as_uri()}").assert_works()
