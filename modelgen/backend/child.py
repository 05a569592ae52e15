"""The program behind `process.call`: run the pickled request in the current folder."""

import pickle
import sys
from pathlib import Path


def main() -> None:
    with Path("request.pickle").open("rb") as request:
        sys.path[:] = pickle.load(request)
        function, args = pickle.load(request)
    from modelgen.errors import ModelgenError

    try:
        answer = function(*args)
    except ModelgenError as error:
        answer = error
    Path("answer.pickle").write_bytes(pickle.dumps(answer))


if __name__ == "__main__":
    main()
