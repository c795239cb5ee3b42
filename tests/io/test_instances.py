"""Files as people save them give the weights that they hold, or a message that names the fault."""

import gzip
import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

from fasrank import Tournament, read_instance, solve
from fasrank.io.instances import parse_instance
from fasrank.system.options import spelt_for

pytestmark = pytest.mark.filterwarnings("ignore:.*(is taken for|read as typed)")

W = np.array([[0, 5, 1, 0], [2, 0, 7, 3], [4, 0, 0, 6], [9, 8, 0, 0]])
NAMES = ["007", "7", "NA", "x y"]
ARCS = [("a", "b", 3), ("b", "c", 2), ("c", "a", 1), ("c", "d", 4)]


def parse(text, name="file", **options):
    with spelt_for(shell=True):
        return parse_instance(text.encode() if isinstance(text, str) else text, name, **options)


def named_arcs(tournament):
    labels = tournament.labels
    return [(labels[u], labels[v], w) for u, v, w in zip(*(part.tolist() for part in tournament.arcs()), strict=True)]


@pytest.mark.parametrize(
    "text",
    [
        "4\n0 5 1 0\n2 0 7 3\n4 0 0 6\n9 8 0 0\n",
        "Input-output table 1975\n4\n0 5 1 0\n2 0 7 3\n4 0 0 6\n9 8 0 0",
        "1975\n4\n0 5 1 0\n2 0 7 3\n4 0 0 6\n9 8 0 0",
        "4\n0 5 1\n0 2 0\n7 3 4\n0 0 6\n9 8 0\n0\n",
        "4\n" + "\n".join(map(str, W.ravel())),
        "4 0 5 1 0 2 0 7 3 4 0 0 6 9 8 0 0",
        "4 0 5 1 0 2\n0 7 3 4 0 0\n6 9 8 0 0",
        "\ufeff 4\r\n\r\n 0\t5 1 0\r\n2 -1 7 3\r\n4 0 99 6\r\n9.0 8e0 0 0\r\n\r\n",
        "4\r0 5 1 0\r2 0 7 3\r4 0 0 6\r9 8 0 0\r",
        "4,,,\n0,5,1,0\n2,0,7,3\n4,0,0,6\n9,8,0,0\n",
        "0 5 1 0\n2 0 7 3\n4 0 0 6\n9 8 0 0\n",
        ",5,1,0\n2,,7,3\n4,0,,6\n9,8,0,\n",
        "My table\n-;5;1;0\n2;-;7;3\n4;0;-;6\n9,0;8;0;-\n",
    ],
)
def test_unlabelled_matrices(text):
    tournament = parse(text)
    assert np.array_equal(tournament.to_dense(), W)
    assert list(tournament.labels) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "names",
    [
        NAMES,
        ["0", "1", "2", "3"],
        ["3", "1", "2", "10"],
        ["u", "v", "i", "j"],
        ["home", "away", "x", "id"],
        ["source", "a", "b", "target"],
    ],
)
@pytest.mark.parametrize(
    "save",
    [
        lambda frame: frame.to_csv(),
        lambda frame: frame.to_csv(sep="\t", index_label="team"),
        lambda frame: frame.astype(float).to_csv(sep=";", decimal=","),
        lambda frame: frame.to_csv(sep=" ", index_label=False, quoting=2),
        lambda frame: frame.rename(columns=str.upper).to_csv(),
        lambda frame: frame.iloc[:, ::-1].to_csv(),
        lambda frame: frame.mask(np.eye(4, dtype=bool)).to_csv(),
        lambda frame: "Wins in 2020,,,,\n,,,,\n" + frame.to_csv().replace(",", " , ") + ",,,,\n",
    ],
)
def test_labelled_matrices(names, save):
    tournament = parse(save(pd.DataFrame(W, names, names)))
    assert np.array_equal(tournament.to_dense(), W)
    assert tournament.labels == names


@pytest.mark.parametrize("names", [list("abcd"), list("0123")])
def test_labels_above_only(names):
    tournament = parse(pd.DataFrame(W, names, names).to_csv(index=False))
    assert np.array_equal(tournament.to_dense(), W) and tournament.labels == names


def test_labels_to_the_left_only():
    tournament = parse(pd.DataFrame(W, list("abcd")).to_csv(header=False))
    assert np.array_equal(tournament.to_dense(), W) and tournament.labels == list("abcd")


@pytest.mark.parametrize("text", [",a,b\na,0,1\nb,2,0\n", "item,a,b\na,0,1\nb,2,0\n", ",0,1\n0,0,1\n1,2,0"])
def test_a_labelled_matrix_of_two_is_no_edge_list(text):
    assert parse(text).to_dense().tolist() == [[0, 1], [2, 0]]


@pytest.mark.parametrize(
    "text",
    [
        "a b 3\nb c 2\nc a 1\nc d 4",
        "# comment\n% another\na\tb 3\n\nb   c\t2  # why\n# more\nc a 1.0 \r\nc d 4\n",
        "from,to,weight\na,b,3\nb,c,2\nc,a,1\nc,d,4\n",
        '"","from","to","count"\n"1","a","b",3\n"2","b","c",2\n"3","c","a",1\n"4","c","d",4\n',
        "winner,loser,games\na,b,3\nb,c,2\nc,a,1\nc,d,4\n",
        "Weight;TARGET;Source\n3,0;b;a\n2;c;b\n1;a;c\n4;d;c\n",
        ",source,target,weight\n0,a,b,3\n1,b,c,2\n2,c,a,1\n3,c,d,4\n",
        "Source,Target,Type,Weight,Label\na,b,Directed,3,\nb,c,Directed,2,x\nc,a,Directed,1,\nc,d,Directed,4,\n",
        '\ufeffMy graph,,\n,,\n"from","to","weight"\n"a", "b", 3\n b , c ,2\n,,\nc,a,1,\nc,d,4\n',
        "Exported on Monday by the office\na|b|3\nb|c|2\nc|a|1\nc|d|4\n",
        "a b 3,0\nb c 2,0\nc a 1,0\nc d 4,0",
        "a b {'weight': 3}\nb c {'weight': 2, 'colour': 'red'}\nc a {}\nc d {'weight': 4}\n",
    ],
)
def test_edge_lists(text):
    assert named_arcs(parse(text)) == ARCS
    assert named_arcs(parse(text, unweighted=True)) == [(u, v, 1) for u, v, _ in ARCS]


@pytest.mark.parametrize(
    ("text", "labels", "arcs"),
    [
        ("007 7\n7 NA\nNA 007\n1.0 1\nnan True", ["007", "7", "NA", "1.0", "1", "nan", "True"], 5),
        ("New York,Team 1\nTeam 1,C#\nC#,Zoë", ["New York", "Team 1", "C#", "Zoë"], 3),
        ('"Smith, J",Doe\nDoe,"#1"\n"#1",Doe', ["Smith, J", "Doe", "#1"], 3),
        ("u v\nv w\nw u", ["u", "v", "w"], 3),
        ("u v\n1 2\n2 3\n3 1", ["1", "2", "3"], 3),
        ("source target\na b\nb a", ["a", "b"], 2),
        ("source target\nsource a\na target", ["source", "target", "a"], 3),
        ("start end\nend x\nx y\ny end", ["start", "end", "x", "y"], 4),
        ("s t\n1 2\n2 3\n3 1\n" + "1 2\n" * 70 + "t 1", ["s", "t", "1", "2", "3"], 75),
        ("p 1 2\n1 p 3\n1 2 4\n2 p 1", ["p", "1", "2"], 4),
        ("3 0\n0 1\n1 2\n2 3\n1 3", ["3", "0", "1", "2"], 5),
        ("0 1 2\n0 2 1\n2 0 1\n1 2 0", ["0", "1", "2"], 4),
        ("a a\na b\na b", ["a", "b"], 3),
        ("a b", ["a", "b"], 1),
        ("1 2 3", ["1", "2"], 1),
        (",tail,head\n0,5,6\n1,6,7\n2,7,5", ["5", "6", "7"], 3),
        ("from,to\n", [], 0),
    ],
)
def test_labels_are_as_typed_and_no_arc_is_taken_for_a_header(text, labels, arcs):
    tournament = parse(text)
    assert tournament.labels == labels
    assert len(tournament.arcs()[0]) == arcs


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
@pytest.mark.parametrize("header", ["Sieger,Verlierer", "package,depends_on", "team1,team2", "x,y"])
def test_a_first_line_that_could_be_a_header_or_an_arc_is_refused(header, separator):
    text = f"{header}\nAyr,Bute\nBute,Coll\n".replace(",", separator)
    with pytest.raises(ValueError, match=r"line 1: .* a header or an arc.*put # before it.*--format edges"):
        parse(text)
    assert parse("#" + text).labels == ["Ayr", "Bute", "Coll"]
    assert parse(text, format="edges").n == parse(text, "graph.edges").n == 5


@pytest.mark.parametrize("text", ["a,b\nc,d", "v1 v2\nv3 v10", "Team A,Team B\nTeam C,Team D", "x,7\nAyr,Bute"])
def test_a_lone_first_arc_that_is_named_like_the_rest_is_an_arc(text):
    assert parse(text).n == 4


@pytest.mark.parametrize(
    "text",
    [
        "Losing Team,Winning Team\nBute,Ayr\nColl,Bute",
        "beaten,victor\nBute,Ayr\nColl,Bute",
        "winner,loser,year\nAyr,Bute,2019\nBute,Coll,2020",
        "match_id,winner,loser\n7,Ayr,Bute\n8,Bute,Coll",
        "date,loser,winner,venue\n2020-01-01,Bute,Ayr,Oban\n2020-01-02,Coll,Bute,Oban",
        "date,home,away,winner,loser\n2020-01-01,Bute,Ayr,Ayr,Bute\n2020-01-02,Bute,Coll,Bute,Coll",
    ],
)
def test_match_results_read_alike_from_a_file_and_a_frame_and_keys_are_no_weights(text):
    for tournament in (parse(text), Tournament.from_edges(pd.read_csv(io.StringIO(text)))):
        assert named_arcs(tournament) == [("Ayr", "Bute", 1), ("Bute", "Coll", 1)]


@pytest.mark.parametrize(
    ("text", "name", "note"),
    [
        ("Calls in May\n1 2\n2 3\n3 1", "calls.txt", "calls.txt: line 1, 'Calls in May', is taken for a title"),
        ("a b\nB c", "file", "'b' and 'B' are different items"),
        ("package,needs\na,b\nb,c\nc,a\nc,d", "g.edges", "line 1 is taken for an arc"),
    ],
)
def test_what_is_passed_over_is_reported(text, name, note):
    with pytest.warns(UserWarning, match=note):
        parse(text, name)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Team one,Team two,Goals\na,b,3\nb,c,2\nc,a,1\nc,d,4\n", "which way the arcs point"),
        ("Weight,caller,callee\n3,a,b\n2,b,c\n1,c,a\n4,c,d\n", "which way the arcs point"),
        ("caller,callee\n1,2\n2,3\n3,1", "which way the arcs point"),
        (",caller,callee\n0,5,6\n1,6,7\n2,7,5", "which way the arcs point"),
        ("champion,runner-up,season\nAyr,Bute,2019\nBute,Coll,2020", "which way the arcs point"),
        ("day,left,right,picked\n1,a,b,b\n2,b,c,c", "which way the arcs point"),
        ("winner,loser,crowd\na,b,300", "Which column holds the weights.*'crowd'"),
        ("winner,loser,share\na,b,50%", "Which column holds the weights.*'share'"),
        ("from,to,cost,capacity\na,b,1,2", "Which column holds the weights.*'cost', 'capacity'"),
        ("from,to,goals\n" + "a,b,\n" * 200 + "a,b,2", "Which column holds the weights"),
    ],
    ids=lambda value: value[:25],
)
def test_the_meaning_of_a_column_is_not_guessed_in_a_file_or_a_frame(text, message):
    with pytest.raises(ValueError, match=f"line 1: .*{message}"):
        parse(text)
    with pytest.raises(ValueError, match=message):
        Tournament.from_edges(pd.read_csv(io.StringIO(text)))


@pytest.mark.parametrize(
    "text", ["0 1 2\n1 2 3\n2 0 4\n", "0 1\n1 0\n", "a,b,c\n0,1,2\n3,0,4\n5,6,0\n", "0,1,2\n0,1,2\n3,0,4\n5,6,0\n"]
)
def test_two_readings_ask_for_the_format(text):
    with pytest.raises(ValueError, match=r"ambiguous.*--format matrix or --format edges"):
        parse(text)
    assert not parse(text, format="matrix").is_sparse
    text = text.replace("a,b,c", "from,to,weight")
    assert parse(text, format="edges").is_sparse and parse(text, "graph.edges").is_sparse


@pytest.mark.parametrize("text", ["c made by hand\np name 4 3\na 1 2 5 9\nc note\na 1 2 6 9\na 2 1 7 9\n"])
@pytest.mark.parametrize("change", [str, lambda text: text.replace("5", "5.0"), lambda text: text + "n 1 s\n"])
def test_dimacs_keeps_parallel_arcs_and_lone_items(text, change):
    tournament = parse(change(text))
    assert named_arcs(tournament) == [(1, 2, 5), (1, 2, 6), (2, 1, 7)] and tournament.n == 4
    assert parse(change(text), unweighted=True).total_weight == 3


BALLOTS = """# DATA TYPE: toi
# NUMBER ALTERNATIVES: 4
# NUMBER VOTERS: 6
# ALTERNATIVE NAME 1: Ann: the first
# ALTERNATIVE NAME 2: Bo
# ALTERNATIVE NAME 3: Bo
3: 3,{1, 2}
2: 2,1
1: 1
"""


def test_a_tie_costs_nothing_and_an_omitted_item_is_not_compared():
    expected = [[0, 0, 0, 0], [2, 0, 0, 0], [3, 3, 0, 0], [0, 0, 0, 0]]
    tournament = parse(BALLOTS, omitted="ignored")
    assert tournament.to_dense().tolist() == expected
    assert tournament.labels == ["Ann: the first", "Bo (2)", "Bo (3)", "4"]
    assert parse(BALLOTS, unweighted=True, omitted="ignored").total_weight == 3
    assert (
        parse("4\n1,a\n2,b\n3,c\n4,d\n6,6,3\n3,3,{1,2}\n2,2,1\n1,1\n", "old.toi", omitted="ignored").to_dense().tolist()
        == expected
    )


BLT = '4 2\n3 3 1=2 0\n(id 7) 2 2 - 1 0 # a skipped rank\n1 1 0\n1 0\n0\n"Ann" "Green"\nBo\n"Cy"\n"Di"\n"Ward 1"\n'


@pytest.mark.parametrize("omitted", ["last", "ignored"])
def test_blt_ballots_equal_the_same_in_preflibs_format_without_those_who_withdrew(omitted):
    expected = parse(BALLOTS, omitted=omitted).to_dense()
    election = parse(BLT, omitted=omitted)
    assert election.labels == ["Ann", "Bo", "Cy", "Di"] and np.array_equal(election.to_dense(), expected)
    with pytest.warns(UserWarning, match="withdrew are left out: 'Bo'"):
        election = parse(BLT.replace("\n", "\n-2\n", 1), "ward.blt", omitted=omitted)
    assert np.array_equal(election.to_dense(), expected[[0, 2, 3]][:, [0, 2, 3]])


SAVERS = {
    "npy": lambda path: np.save(path, np.asfortranarray(W.astype(">f4"))),
    "dense.npz": lambda path: np.savez(path, anything=W),
    "csr.npz": lambda path: scipy.sparse.save_npz(path, scipy.sparse.csr_array(W + np.eye(4))),
    "array.mtx": lambda path: scipy.io.mmwrite(path, W),
    "coordinate.mtx": lambda path: scipy.io.mmwrite(path, scipy.sparse.coo_array(W / 1)),
    "graphml": lambda path: nx.write_graphml(nx.DiGraph(W), path),
    "gml": lambda path: nx.write_gml(nx.DiGraph(W), path),
}


@pytest.mark.parametrize("ending", SAVERS)
def test_other_libraries_files_open_under_any_name_and_gzipped(ending, tmp_path):
    SAVERS[ending](path := tmp_path / f"w.{ending}")
    (zipped := tmp_path / "nameless").write_bytes(gzip.compress(path.read_bytes()))
    for file in (path, zipped):
        assert np.array_equal(read_instance(file).to_dense(), W)
        assert np.array_equal(read_instance(file, unweighted=True).to_dense(), W > 0)


@pytest.mark.parametrize("ending", ["gml", "graphml"])
def test_igraph_multigraphs_keep_loops_and_parallel_arcs(ending, tmp_path):
    graph = pytest.importorskip("igraph").Graph([(0, 1), (0, 1), (1, 0), (2, 2)], directed=True)
    graph.es["weight"] = [2, 2, 3, 0.5]
    graph.write(str(path := tmp_path / f"g.{ending}"))
    tournament = read_instance(path)
    assert tournament.cost([0, 1, 2]) == 3.5 and tournament.cost([1, 0, 2]) == 4.5


def test_graphml_default_weights_and_repeated_edge_ids():
    text = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
    <key id="w" for="edge" attr.name="weight" attr.type="int"><default>7</default></key>
    <graph edgedefault="directed"><node id="007"/><node id="7"/>
    <edge id="e" source="007" target="7"/><edge id="e" source="007" target="7"><data key="w">2</data></edge>
    </graph></graphml>"""
    assert named_arcs(parse(text)) == [("007", "7", 7), ("007", "7", 2)]


def test_whole_numbers_stay_exact():
    big = 2**60 + 1
    for text in (f"2\n0 {big}\n1 0", f"a b {big}\nb a 1", f"p x 2 2\na 1 2 {big}\na 2 1 1", f",a,b\na,0,{big}\nb,1,0"):
        assert parse(text).total_weight == big + 1


MARKET = "%%MatrixMarket matrix coordinate real general\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no data"),
        ("# nothing\n", "holds no data"),
        ("3\n0 1 2\n3 0 4\n5", "line 4: the file ends after 7 of the 9"),
        ("2\n0 1\n2 0\n7\n", "line 4: the file goes on"),
        ("1\n\n \n", "line 1: the file ends after 0 of the 1"),
        ("2\n0 1\nx 0", "line 3: the weight is 'x'"),
        ("2\n0 x\n1 0", "line 2: the weight is 'x'"),
        ("2\n0 -1\n2 0", "line 2: the weight is '-1'"),
        ("2\n0 1\nnan 0", "line 3: the weight is 'nan'"),
        ("2\n0 99999999999999999999\n1 0", r"2\*\*62"),
        ("a b 1\nb c 2\nc a", "line 3: expected 3 cells"),
        ("a b\nb c 2\nc a 3", "line 1: expected 3 cells"),
        ("a b\nb c\nc\nc a", "line 3: expected 2 cells"),
        ("a b\nb c\nc a d\nc a", "line 3: expected 2 cells"),
        ("a b x\nb c 2\nc a 3", "line 1: the weight is 'x'"),
        ("a,b,1\n,c,2\nc,a,3", "line 2: the arc lacks an end"),
        ("a b 1\nb c inf\nc a 3", "line 2: the weight is 'inf'"),
        ("a\tb\t1,234\nb\tc\t5", "line 1: the mark in '1,234' could set off decimals or thousands"),
        ("a;b;1,5\nb;c;1.234", "line 2: the mark in '1.234'"),
        ('a,b,1\n"b,c,2\nc,a,3', "line 2: the quotes"),
        ("a #b\n#b c\nc a", "line 2: this could be a comment or an arc"),
        ("from,to,year,goals\na,b,1999,3", "line 1: Which column holds the weights"),
        ("from,to,weight\na,b,50%", "line 2: the weight is '50%'"),
        ("Spiel,winner,loser\n1,a,b\n2,b,c", "line 1: Which column holds the weights"),
        ("home,away,result\nAyr,Bute,1\nBute,Coll,0", "line 1: .* do not say who won"),
        ("date,Home team,Away team,hg,ag\n2020-01-01,Ayr,Bute,2,1", "line 1: .* do not say who won"),
        ("to,weight\na,1\nb,2", "line 1: .* which way the arcs point"),
        ("a b {}\nb c {'weight': \n", "line 2: expected a b"),
        (b"a b\nb caf\xe9\n", "line 2: this is not UTF-8"),
        (",a,b,c\na,0,1,2\nb,3,0,4\n", "line 3: the file ends after 2 rows"),
        (",a,b,c\na,0,1,2\nb,3,0,4\nc,5", "line 4: expected 3 entries, found 1"),
        (",a,b,c\na,0,1,2\nb,,0,4\nc,5,6,0", "line 3, column 2: the weight is missing"),
        (",a,b,c\na,0,1,2\nb,3,0,4\nz,5,6,0", "line 4: the label 'z' is not that of a column"),
        (",a,b,c\na,0,1,2\na,3,0,4\nc,5,6,0", "line 3: the label 'a' is an earlier row's too"),
        ("1 2 3 4\n" * 6, "line 5: .* --items"),
        ("1 2 3 4\n" * 7, "line 1: There are 4 columns and no header"),
        ("p x 3 3\na 1 2 1\na 2 3 1\n", "line 3: the file ends after 2 arcs, and line 1 says 3"),
        ("p x 3 2\na 1 2 1\na 2 3\n", "line 3: expected 'a from to weight'"),
        ("p x 3 1\na 0 2 1\n", "line 2: '0' is not an item"),
        ("p x 3 1\na 1 2 -4\n", "line 2: the weight is '-4'"),
        ("p edge 3 1\ne 1 2\n", "line 2: an edge .* has no direction"),
        (BALLOTS.removesuffix("1: 1\n"), "line 8: the file ends after 5 voters"),
        (BALLOTS.replace("2: 2,1", "2: 2,2"), "line 8: the ballot lists 2 twice"),
        (BALLOTS.replace("2: 2,1", "2: 2,5"), "line 8: '5' is not an alternative"),
        (BALLOTS.replace("2}", "2"), "line 7: expected a ballot"),
        (BALLOTS.replace("toi", "toc"), "line 7: the ballot lists 3 of the 4"),
        (BLT, "7 of the 7 ballots omit"),
        (BLT.replace("1 1 0", "1 1"), "line 4: expected a ballot"),
        (BLT.replace("1 1 0", "1 5 0"), "line 4: '5' is not an alternative"),
        (BLT.partition("Bo")[0], "line 7: expected 4 names"),
        ("5\n0 1 2\n1 2 3\n2 3 1\n3 4 1", "line 1: .* put # before this count"),
        ('digraph { "%a" -> b }', "starts with %"),
        (MARKET + "2 2 2\n1 2 1\n", "cut short"),
        (MARKET + "2 2 1\n1 x 1\n", "line 3"),
        (MARKET + "2 3 0\n", r"shape \(2, 3\)"),
        ("graph [ node [ id 0 ] ]", "undirected"),
        ("graph [ directed 1\nnode [ id 0 ", "cut short or malformed"),
        ("<graphml>\n<graph>\n<node", "line 3"),
        (gzip.compress(b"a b\nb c\n", mtime=0)[:-9], "gzip data is cut short"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(text, message):
    with pytest.raises(ValueError, match=f"^bad.txt: .*{message}"):
        parse(text, "bad.txt")


def test_arrays_that_are_cut_short_or_pickled_are_refused(tmp_path):
    np.save(path := tmp_path / "w.npy", W)
    with pytest.raises(ValueError, match="ends after 120 of the 128 bytes"):
        parse(path.read_bytes()[:-8])
    np.save(path, W.astype(object))
    with pytest.raises(ValueError, match="type object"):
        read_instance(path)
    np.savez(path := tmp_path / "w.npz", format="csr", shape=(2, 2), data=[1], indices=[9], indptr=[0, 1, 1])
    with pytest.raises(ValueError, match="malformed"):
        read_instance(path)


@pytest.mark.parametrize(
    "text",
    [
        "1000000000\n0 1 2\n",
        "p big 100000000000 1\na 1 2\n",
        "p big 3 1000000000000\na 1 2\n",
        "# DATA TYPE: soc\n# NUMBER ALTERNATIVES: 1000000000\n1: 1\n",
        "# DATA TYPE: wmd\n# NUMBER ALTERNATIVES: 100000000000\n1,2,1\n",
        MARKET + "100000000000 100000000000 1\n1 2 1\n",
        MARKET.replace("coordinate", "array") + "1000000000 1000000000\n1\n",
        b"\x93NUMPY\x01\x00\x4b\x00{'descr': '<f8', 'fortran_order': False, 'shape': (1000000000, 1000000000)}",
    ],
)
def test_a_huge_header_is_refused_with_the_size_that_it_needs(text):
    with pytest.raises(ValueError, match=r"would need about [\d,.]+ GB"):
        parse(text)


def test_an_unknown_format_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"no format named 'pajek'\. Choose one of: lolib, matrix"):
        parse("a b", format="pajek")


def test_every_public_instance_opens_with_its_known_size(shared):
    known = pd.read_csv(shared / "instances/known.csv", index_col=0)["n"]
    files = [file for file in (shared / "instances").glob("*/**/*") if file.is_file()]
    sizes = {
        file.relative_to(shared / "instances").as_posix(): read_instance(file, omitted="ignored").n for file in files
    }
    assert known.to_dict().items() <= sizes.items()


@pytest.mark.parametrize(
    ("name", "score"), [("00006-00000003", 32), ("00045-00000001", 13596), ("00015-00000001", 14459)]
)
def test_kemeny_scores_are_proved(shared, name, score):
    solution = solve(read_instance(shared / f"instances/preflib/{name}.soc"), "ilp", n_jobs=1)
    assert (solution.cost, solution.status) == (score, "optimal")
