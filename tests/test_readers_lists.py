"""Lists of users, costs and edits."""

import numpy as np
import pyarrow as pa
import pytest

from shieldgraph.model import Graph, pair_ends
from shieldgraph.readers.lists import read_costs, read_edits, read_users
from shieldgraph.runtime.errors import Refusal

IDS = pa.array(["cy", "ana", "Lee, Bo", "#dee", "=1"], pa.large_string())
GRAPH = Graph.from_pairs(5, np.array([0, 1]), np.array([1, 2]))


@pytest.fixture
def file(tmp_path):
    def file(text):
        (tmp_path / "list.csv").write_text(text)
        return tmp_path / "list.csv"

    return file


@pytest.mark.parametrize(
    "text",
    [
        "ana\r\nLee, Bo\n\n#dee\n# A comment.\nana\n=1",
        "User\nana\nLee, Bo\n#dee\n=1\n",
        'id\nana\n"Lee, Bo"\n"#dee"\n\'=1\n',
        'risk,user\n1,ana\n1,"Lee, Bo"\n1,#dee\n1,\'=1\n',
    ],
)
def test_users(file, text):
    assert read_users(file(text), IDS).tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [("ana\n\nzed\n", "line 3: there is no user 'zed'"), ("zed z\nana\n", "line 1: .*'zed z'"), ("user\n", "no users")],
)
def test_refused_users(file, text, message):
    with pytest.raises(Refusal, match=message):
        read_users(file(text), IDS)


@pytest.mark.parametrize(
    "text", ["user,friend,cost\nana,=1,Never\nana,cy,1.5\ncy,ana,1.50\n", "=1;ana;never\ncy;ana;1,5\n"]
)
def test_costs(file, text):
    keys, costs = read_costs(file(text), IDS)
    assert (np.transpose(pair_ends(keys)).tolist(), costs.tolist()) == ([[0, 1], [1, 4]], [1.5, np.inf])


@pytest.mark.parametrize("row", ["cy,=1,0", "cy,=1,-1", "cy,=1,nan", "cy,=1,", "cy,ana,3", "cy,cy,1", "cy,zed,1"])
def test_refused_costs(file, row):
    with pytest.raises(Refusal, match="line 3"):
        read_costs(file(f"user,friend,cost\nana,cy,2\n{row}\n"), IDS)


@pytest.mark.parametrize(
    "text",
    [
        "user,step,action,friend,cost\nana,1,add,'=1,1\ncy,1,remove,ana,1\nana,2,remove,cy,1\n",
        "user,friend\nana,=1\nana,cy\ncy,ana\nana,=1\n",
    ],
)
def test_edits(file, text):
    plans, *_ = read_edits(file(text), IDS, GRAPH)
    assert (plans.users.tolist(), plans.friends.tolist(), len(plans.edits)) == ([0, 1, 1], [1, 4, 0], 2)


@pytest.mark.parametrize("text", ["source,target\nana,=1\nana,cy\ncy,ana\n", "ana =1 ADD\nana cy remove\n"])
def test_a_pair_with_no_owner_is_in_both_plans(file, text):
    plans, *_ = read_edits(file(text), IDS, GRAPH)
    assert sorted(zip(plans.users, plans.friends, strict=True)) == [(0, 1), (1, 0), (1, 4), (4, 1)]


def test_hiding_a_value_is_a_step_with_no_friend(file):
    plans, hiding, *_ = read_edits(file("user,action,friend,attribute\nana,hide,,city\nana,remove,cy,\n"), IDS, GRAPH)
    assert (len(plans), hiding["city"].tolist()) == (1, [1])
    with pytest.raises(Refusal, match="line 2: the friend is empty"):
        read_edits(file("user,action,friend,attribute\nana,add,,\n"), IDS, GRAPH)


def test_a_header_alone_is_no_edits(file):
    assert not len(read_edits(file("user,step,action,friend,cost\n"), IDS, GRAPH)[0])


@pytest.mark.parametrize("row", ["ana,cy,remove\ncy,ana,add", "cy,=1,flip", "cy,cy,add", "cy,zed,add", "#dee,cy,add"])
def test_refused_edits(file, row):
    with pytest.raises(Refusal, match="line 2"):
        read_edits(file(f"user,friend,action\n{row}\n"), IDS, GRAPH)


def test_edits_that_the_graph_shows_are_done(file):
    listed = read_edits(file("user,friend,action\nana,cy,add\ncy,=1,remove\n"), IDS, GRAPH)
    assert (len(listed.plans), len(listed.done)) == (0, 2)
