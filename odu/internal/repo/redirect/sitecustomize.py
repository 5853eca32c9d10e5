# Odu puts this file's folder on PYTHONPATH when the checkout is installed as an
# editable package. Python imports it at start-up, after it has read the .pth
# files. It makes what they have set up lead to the tree under test.


def _redirect():
    import os
    import sys

    here = os.path.dirname(os.path.abspath(__file__))
    with open(os.path.join(here, "moves"), "rb") as file:
        paths = [os.fsdecode(path) for path in file.read().split(b"\0")]
    moves = dict(zip(paths[::2], paths[1::2]))

    def move(value):
        if isinstance(value, str):
            return moves.get(os.path.normpath(value), value)
        if type(value) in (list, set):
            return type(value)(move(item) for item in value)
        return value

    sys.path[:] = [move(entry) for entry in sys.path if entry != here]

    # An install's own finder keeps its paths in a dictionary: of its module
    # with setuptools, and of the finder itself with other build tools.
    for finder in sys.meta_path:
        module = getattr(finder, "__module__", "")
        if module.startswith("_frozen_importlib"):
            continue
        for holder in (finder, sys.modules.get(module)):
            for name, table in list(getattr(holder, "__dict__", {}).items()):
                if type(table) is dict and not name.startswith("__"):
                    table.update({key: move(value) for key, value in table.items()})

    # This file hides any other of its name, which must still run.
    this = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize  # noqa: F401
    except ImportError as error:
        sys.modules["sitecustomize"] = this
        if error.name != "sitecustomize":
            raise


_redirect()
