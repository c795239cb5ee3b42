"""A table of results is read as the options say, or refused with options that read it rightly."""

import io
import shlex
from collections import Counter

import pandas as pd
import pytest

from fasrank import Tournament
from fasrank.io.instances import parse_instance
from fasrank.system.options import spelt_for

pytestmark = pytest.mark.filterwarnings("ignore:.*(is taken for|are not read as)")

CHAIN = {("x", "y"): 1, ("y", "z"): 1}
ORDER = {("x", "y"): 2, ("x", "z"): 2, ("y", "z"): 1, ("z", "y"): 1}
NUMBERED = {("1", "2"): 1, ("2", "3"): 1}


def parse(text, name="file", **options):
    with spelt_for(shell=True):
        return parse_instance(text.encode(), name, **options)


def arcs(tournament):
    found = Counter()
    for u, v, weight in zip(*tournament.arcs(), strict=True):
        found[str(tournament.labels[u]), str(tournament.labels[v])] += weight
    return found


def advised(text):
    """Return each set of options in the refusal, as typed."""
    with pytest.raises(ValueError, match="\n  --") as refusal:
        parse(text)
    return [line.split("  (")[0].strip() for line in str(refusal.value).splitlines() if line.startswith("  --")]


def keywords(typed):
    words = shlex.split(typed.replace("--unweighted", "--unweighted 1"))
    return {flag[2:]: value for flag, value in zip(words[::2], words[1::2], strict=True)}


MATCHES = [
    ("id1,id2,winner\n2,1,1\n2,3,2.0\n1,3,", "--items id1,id2 --winner winner", NUMBERED),
    ("item1,item2,judged\ny,x,x\ny,z,y", "--items item1,item2 --winner judged", CHAIN),
    ("white_id,black_id,winner\ny,x,black\ny,z,White\nx,z,draw", "--items white_id,black_id --winner winner", CHAIN),
    ("m_a,m_b,winner\ny,x,m_b\ny,z,m_a\nz,x,tie (both bad)", "--items m_a,m_b --winner winner", CHAIN),
    ("white,black,result\ny,x,0-1\ny,z,1-0\nz,x,1/2-1/2", "--items white,black --scores result", CHAIN),
    ("first,second,outcome\ny,x,loss\ny,z,win", "--items first,second --scores outcome", CHAIN),
    ("p1,p2,home,res\ny,x,TRUE,0\ny,z,FALSE,1\nz,x,TRUE,0.5", "--items p1,p2 --scores res", CHAIN),
    ("Away,Home,FTR\nx,y,A\nz,y,H\nz,x,D", "--items Home,Away --scores FTR", CHAIN),
    ("away,home,hg,ag\nx,y,9,10\nz,y,2,0\nz,x,1,1", "--items home,away --scores hg,ag", CHAIN),
    ("team,PTS,opp,PTS\ny,9,x,10\ny,2,z,0\nz,1,x,1", "--items team,opp --scores 'PTS,PTS (2)'", CHAIN),
    ("p1,p2,g1,g2\n2,1,1,4\n2,3,5,2\n1,3,2,2\n3,1,1,1", "--items p1,p2 --scores g1,g2", NUMBERED),
    ("a,b,wins_a,wins_b\ny,x,0,1\ny,z,1,0", "--items a,b --weight wins_a,wins_b", CHAIN),
    ("from,to,wins,losses\ny,x,0,1\ny,z,1,0", "--items from,to --weight wins,losses", CHAIN),
    ("winner,loser,tie\nx,y,no\ny,z,no\nz,x,yes", "--draw tie", CHAIN),
    ("winner,loser,how,games\nx,y,W,1\ny,z,W,1\nz,x,D,", "--draw how", CHAIN),
    ("winner,loser,note,crowd\nx,y,,5\ny,z,late,6\nz,x,Drawn,7", "--draw note --unweighted", CHAIN),
    ("winner,loser,w_pts,l_pts\nx,y,2,0\ny,z,3,1\nz,x,1,1", "--items winner,loser --scores w_pts,l_pts", CHAIN),
    ("winner,loser,w_rank,l_rank\nx,y,2,1\ny,z,1,3", "--unweighted", CHAIN),
    ("winner,loser,score\nx,y,2-1\ny,z,1-0\nz,x,1-1", "--draw score", CHAIN),
    ("item1,item2,score\ny,x,0\ny,z,1", "--items item1,item2 --scores score", CHAIN),
    ("package,needs\nx,y\ny,z", "--items package,needs", CHAIN),
    ("1 2 1500000000000\n2 3 1500000000500", "--unweighted", NUMBERED),
    ("1 > 2\n2 > 3", "--items 1,3", NUMBERED),
    ("y,x,x\ny,z,y", "--items 1,2 --winner 3", CHAIN),
    ("% asym\n" + "1 2 1 1500000000\n2 3 0 1500000009\n" * 4, "--items 1,2 --weight 3", {("1", "2"): 4, ("2", "3"): 0}),
]
SCORES = [
    ("wine,Ann,Bo\nz,3,2\nx,1,1\ny,2,3", "--format ranks", ORDER),
    ("model;lab;a;b;c\nz;U;1,5;80%;\nx;U;9;90%;1\ny;V;2;70%;NA", "--format scores", ORDER),
    ("rank,model,a,b\n1,x,9,9\n2,y,5,1\n3,z,1,5", "--format scores --items model --scores a,b", ORDER),
    ("x,9,9\ny,5,1\nz,1,5", "--format scores --items 1", ORDER),
    ("id,j1,j2\n1,1,1\n2,2,3\n3,3,2", "--format ranks", {("1", "2"): 2, ("1", "3"): 2, ("2", "3"): 1, ("3", "2"): 1}),
    ("model,elo\nx,1200\ny,1100", "--format scores", {("x", "y"): 1}),
]


@pytest.mark.parametrize(("text", "typed", "expected"), MATCHES + SCORES)
def test_the_first_advice_reads_the_table_rightly_and_all_of_it_works(text, typed, expected):
    ways = advised(text)
    assert ways[0] == typed
    assert arcs(parse(text, **keywords(typed))) == expected
    assert all(parse(text, **keywords(way)).n for way in ways)


@pytest.mark.parametrize(("text", "typed", "expected"), MATCHES[:9] + MATCHES[10:15])
def test_a_frame_follows_the_same_rules(text, typed, expected):
    frame = pd.read_csv(io.StringIO(text))
    with pytest.raises(ValueError, match=f"\n  {typed.split()[0][2:]}="):
        Tournament.from_edges(frame)
    options = {role: tuple(names.split(",")) if "," in names else names for role, names in keywords(typed).items()}
    assert arcs(Tournament.from_edges(frame, **options)) == expected


def test_nothing_is_advised_that_would_pass_over_the_outcome():
    assert advised("team1,team2,score1,score2,neutral\nx,y,0,1,TRUE\ny,z,0,2,FALSE") == [
        "--items team1,team2 --scores score1,score2"
    ]
    with pytest.raises(ValueError, match="No option reads it"):
        parse("p1,p2,result\nx,y,H\ny,z,A")


def test_other_text_is_passed_over_and_a_draw_keeps_its_items():
    assert arcs(parse("winner,loser,sets,when,group\nx,y,6-4 6-3,12:30,D\ny,z,7-5 6-0,14:00,C")) == CHAIN
    assert arcs(parse("winner,loser,draw\nx,y,0\ny,z,0")) == CHAIN
    assert parse("a,b,won\nx,y,tie", items=("A", "B"), winner="won").labels == ["x", "y"]


def test_matches_with_no_score_are_counted_aloud():
    with pytest.warns(UserWarning, match="1 of the 3 matches have no result"):
        assert arcs(parse("a,b,s,t\nx,y,1,0\nz,y,0,3\nz,x,NA,NA", items="a,b", scores="s,t")) == CHAIN


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a,b,w\nx,y,x\ny,z,x", {"items": "a,b", "winner": "w"}, "line 3: 'x' in column 'w' is neither"),
        ("a,b,s\nx,y,1\ny,z,2", {"items": "a,b", "scores": "s"}, "line 3: '2' in column 's' is not the first item's"),
        ("a,b,s,t\nx,y,1,\ny,z,2,1", {"items": "a,b", "scores": "s,t"}, "line 2: .* has no score beside it"),
        ("a,b,s,t\nx,y,1,0\ny,z,w/o,1", {"items": "a,b", "scores": "s,t"}, "line 3: .*'w/o' is not a number"),
        ("from,to,r\nx,y,1\ny,z,0.5", {"draw": "r"}, "line 3: .* whether the row is a draw"),
        ("from,to,draw,n\nx,y,1,\ny,z,0,-2", {"draw": "draw"}, "line 3: the weight is '-2'"),
        ("home,away\nx,y", {"items": "home,awy"}, "no column 'awy', named in --items. Did you mean 'away'"),
        ("a,b\nx,y", {"items": "a"}, "--items takes two different columns"),
        ("a,b,w\nx,y,1", {"items": "a,b", "winner": "w", "scores": "w"}, "both say who won"),
        ("a,b,w\nx,y,1", {"items": "a,b", "weight": "w", "unweighted": True}, "contradict"),
        ("2\n0 1\n1 0", {"format": "lolib", "items": "a,b"}, "Leave out --items"),
        ("origin,destination,start,end\nx,y,1,2", {}, "in more than one way"),
        ("x,3,1\ny,2,2", {"format": "ranks"}, "could be a header or an item"),
        ("item,a\nx,1\nx,2", {"format": "scores"}, "line 3: the label 'x' is empty or repeated"),
        ("item,a\nx,1\n#y,2", {"format": "scores"}, "line 3: this could be a comment"),
        ("x y 1\n#1 y 2\ny z 1", {}, "line 2: this could be a comment"),
        ("from,to\nx,y\n% off,y", {}, "line 3: this could be a comment"),
        ("x -> y\n#z -> x", {}, "line 2: this could be a comment"),
        ("0 1\n1 2\n#3 4\n2 0", {}, "line 3: this could be a comment"),
        ("first,second,third\nx,y,z", {}, "places on a ballot"),
        ("x,y,z\n1,2,3\n2,1,3\n3,1,2\n1,3,2", {}, "Each row seems to rank the columns"),
        ("x -> y 2\ny -> x", {}, "line 1: this arc has a weight, and others have none"),
        ("x -> y, z\ny -> x", {}, "line 1: expected one label"),
        ("x -> y\ny <-> z", {}, "line 2: expected 'a -> b'"),
        (f"x y {2**53 + 1}\ny z 0.5", {}, "line 1: .* more digits than a float holds"),
    ],
)
def test_what_cannot_be_read_is_named(text, options, message):
    with pytest.raises(ValueError, match=message):
        parse(text, **options)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x -> y\ny -> z", CHAIN),
        ("Calls\nx->y;\nz ← y  # why\n# q -> r", CHAIN),
        ("x --> y --> z", CHAIN),
        ("x -> y 2\ny -> z: 0.5", {("x", "y"): 2, ("y", "z"): 0.5}),
        ("Team 1 -> Team 2\nTeam 2 -> Team 3", {("Team 1", "Team 2"): 1, ("Team 2", "Team 3"): 1}),
        ('"a -> b" -> "c, d"', {("a -> b", "c, d"): 1}),
        ("#q r 5\nx y 1\n# part 2\n# y q 7\ny z 1", CHAIN),
        ('"from" "to"\n"1" "x" "y"\n"2" "y" "z"', CHAIN),
    ],
)
def test_arrows_comments_and_row_names(text, expected):
    assert arcs(parse(text)) == expected


def test_a_table_of_ranks_with_no_header_or_one_of_numbers():
    assert arcs(parse("x,1,1\ny,2,3\nz,3,2", format="ranks", items=1)) == ORDER
    assert arcs(parse("team,2019,2020\nx,1,1\ny,2,3\nz,3,2", format="ranks", items="team")) == ORDER


DOT = """// calls
digraph "g" { node [shape=box]; x:out -> y [label=<<b>2nd</b>>]; lone
  subgraph cluster_1 { edge [weight=3]; y -> {z "a \\"b\\""} } y -> z [weight="1e-3", calls=5] }"""
GML = 'graph [ directed 1 node [ id 0 label "1e5" ] node [ id 1 label "y" ] edge [ source 0 target 1 weight {} ] ]'
GRAPHML = """<graphml><key id="w" attr.name="weight"><default>4</default></key><graph edgedefault="directed">
<node id="x"><graph edgedefault="directed"><node id="y"/><edge source="y" target="z"/></graph></node>
<edge source="x" target="y"><data key="w">9007199254740993</data></edge></graph></graphml>"""
MARKET = "%%MatrixMarket matrix coordinate {} general\n% note\n2 2 1\n1 2 {}\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (DOT, {("x", "y"): 1, ("y", "z"): 3.001, ("y", 'a "b"'): 3}),
        (GML.format("2e-05"), {("1e5", "y"): 2e-05}),
        (GML.format("3E2"), {("1e5", "y"): 300}),
        (GML.format("9007199254740993.0"), {("1e5", "y"): 2**53 + 1}),
        (GRAPHML, {("x", "y"): 2**53 + 1, ("y", "z"): 4}),
        (MARKET.format("integer", "2e3"), {("1", "2"): 2000}),
        (MARKET.format("integer", "2.5"), {("1", "2"): 2.5}),
    ],
)
def test_no_arc_or_digit_of_a_graph_is_lost(text, expected):
    assert arcs(parse(text)) == expected


def test_a_graph_is_weighed_by_the_attribute_that_is_named():
    assert parse(DOT, weight="calls").total_weight == 8 and "lone" in parse(DOT).labels


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("graph { a -- b }", "undirected"),
        ("digraph { a -> b } digraph { b -> a }", "goes on after its first graph"),
        ("digraph { 2to3 -> b }", "would split '2to3'"),
        ("digraph { a -> ", "cut short"),
        (MARKET.format("real", "1.5D+02"), "line 4: .* is not an entry"),
        (MARKET.format("pattern", "7"), "line 4: .* is not an entry"),
        (MARKET.format("real", 2**53 + 1), "line 4: .* more digits"),
    ],
)
def test_what_a_library_would_misread_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        parse(text)


@pytest.mark.parametrize("header", ["2\n0,x\n1,y\n3,3,1\n3,", "# NUMBER ALTERNATIVES: 2\n3: "])
def test_ballots_numbered_from_zero(header):
    assert parse(header + "1,0", "votes.soc").to_dense().tolist() == [[0, 0], [3, 0]]


def test_short_ballots_on_many_items_stay_sparse():
    tournament = parse("# DATA TYPE: soi\n# NUMBER ALTERNATIVES: 50000\n2: 7,9,50000\n1: 9,7", omitted="ignored")
    assert tournament.is_sparse and (tournament.n, tournament.total_weight) == (50_000, 7)


@pytest.mark.parametrize(
    "text", ["from,to\na,b,3\nb,c,2", "source target\n1 2 5\n2 3 4", '"from","to"\n"a","b",3\n"b","c",2']
)
def test_a_header_that_lacks_the_weight_is_not_taken_for_one_above_row_names(text):
    with pytest.raises(ValueError, match="line 1: the header has 2 names"):
        parse(text)


def test_score_lines_are_not_proposed_as_items():
    assert (
        advised("Team 1,FT,HT,Team 2\nx,1-0,0-0,y\nw,0-1,1-0,z\nu,2-0,0-1,v")[0]
        == "--items 'Team 1,Team 2' --scores FT"
    )


def test_sizes_and_averages_are_first_proposed_as_no_judges_and_names_may_hold_commas():
    text = 'model,Size (B),"qa,strict",sums,Average\nx,7,90,90,90\ny,70,50,10,30\nz,13,40,30,35'
    narrow, wide = advised(text)
    assert arcs(parse(text, **keywords(narrow))) == ORDER
    assert parse(text, **keywords(wide)).total_weight == 12
    with pytest.raises(ValueError, match=r"'Size \(B\)', 'Average' may not be a judge's"):
        parse(text, format="scores")


def test_a_decimal_comma_in_one_judges_column_makes_anothers_point_one_of_thousands():
    assert arcs(parse("model;qa;elo\nx;90,5;1.200\ny;50,5;950\nz;40,5;1.000", format="scores")) == ORDER


def test_a_row_of_totals_is_no_item():
    with pytest.raises(ValueError, match="line 4: 'Total' looks like a row of totals"):
        parse("model,qa,sums\nx,3,4\ny,1,2\nTotal,4,6", format="scores")


@pytest.mark.parametrize(("one", "other"), [("S\u00e3o", "Sa\u0303o"), ("Real Dee", "Real\u00a0Dee")])
def test_labels_that_look_the_same_do_not_split_an_item(one, other):
    with pytest.raises(ValueError, match="stored in two ways"):
        parse(f"from,to\nx,{one}\n{other},y")


def test_a_row_with_the_words_of_a_header_does_not_hide_the_rows_above_it():
    with pytest.raises(ValueError, match="line 1: The columns 'p1', 'p2'"):
        parse("p1,p2,result1,result2\nx,y,won,lost\nz,y,lost,won\nx,z,won,lost")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y,1\nfrom,to,weight\ny,z,1\nz,x,2", "line 1: this looks like a row of data"),
        ("x,y\ny,z\nfrom,to\nz,w", "line 2: this looks like a row of data"),
        ("loser,winner\nx,y\nloser,winner\ny,z", "line 3: the header of line 1 comes again"),
        ("winner,loser,city\nx,y,Ayr\nwinner,loser,city\ny,z,Ayr", "line 3: the header of line 1 comes again"),
    ],
)
def test_files_that_were_joined_lose_and_gain_no_arc(text, message):
    with pytest.raises(ValueError, match=message):
        parse(text)


def test_headings_may_wrap_and_two_columns_may_name_an_item():
    text = 'net,data,"qa\n(5-shot)","sums,\r\nhard",code\nvit,web,9,9,\nvit,books,5,1,1\ncnn,web,4,3,2\n'
    (way,) = advised(text)
    assert keywords(way)["scores"] == "qa (5-shot),sums, hard,code"
    table = parse(text, **keywords(way))
    assert table.labels == ["vit web", "vit books", "cnn web"]
    assert table.to_dense().tolist() == [[0, 2, 2], [0, 0, 1], [0, 2, 0]]


def test_the_sides_are_those_that_the_winner_is_among_and_na_is_no_result():
    rows = ["x,y,y,x,p,q", "y,z,z,NA,q,r", "z,y,z,z,r,s", "z,x,x,x,s,p"]
    text = "\n".join(["team1,team2,toss_winner,winner,umpire1,umpire2", *rows])
    assert advised(text)[0] == "--items team1,team2 --winner winner"
    with pytest.warns(UserWarning, match="1 of the 4 matches have no result"):
        assert arcs(parse(text, items="team1,team2", winner="winner")) == {("x", "y"): 1, ("z", "y"): 1, ("x", "z"): 1}


def test_two_spellings_of_a_team_are_refused_but_two_modules_may_differ_in_case():
    rows = "Ajax,PSV\npsv,AZ\nAZ,Ajax\n"
    with pytest.raises(ValueError, match=r"'PSV' and 'psv'.*--format edges"):
        parse("winner,loser\n" + rows)
    with pytest.warns(UserWarning, match="'PSV' and 'psv' are different items") as notes:
        assert parse("winner,loser\n" + rows, format="edges").n == parse("from,to\n" + rows).n == 4
        assert Tournament.from_edges(pd.read_csv(io.StringIO("winner,loser\n" + rows))).n == 4
    assert len(notes) == 3
