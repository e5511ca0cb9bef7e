import json

import pytest

from motionatlas_dagster.bench.letters import read_choice


def letter(reply, count=9):
    index = read_choice(reply, [f"It does thing {number}." for number in range(count)])
    return None if index is None else "ABCDEFGHI"[index]


def test_every_shared_judge_reply_is_read_as_its_case_says(shared):
    cases = [json.loads(line) for line in (shared / "cases" / "judge-replies.jsonl").read_text().splitlines()]
    assert len(cases) > 10
    assert [letter(case["reply"], case["options"]) for case in cases] == [case["answer"] for case in cases]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("I think a good answer is C", "C"),
        ("I would choose option D, since it turns.", "D"),
        ("The answer is A because it goes left.", "A"),
        ("The answer is a matter of taste.", None),
        ("Answer: A ball rolls past.", None),
        ("Answer: I cannot tell", None),
        ("A ball rolls past.", None),
        ("The answer is not B.", None),
        ("The answer is A or B", None),
        ("Either A or B is correct", None),
        ("Answer: B, C", None),
        ("Answer: B, I think", "B"),
        ("The answer is B. No, wait: the answer is E.", "E"),
        ("A. It does thing 0.\nB. It does thing 1.", None),
        ("it does thing 3", "D"),
        ('{"answer": "B. It does thing 1."}', "B"),
        ('{"answer": "A"} or {"answer": "B"}', None),
        ('{"reason": "A is wrong", "answer": "F"}', "F"),
        ('{"answer": "AB"}', None),
        ('{"answer": 2}', None),
        ("Option A seems off.</think>\n\nG", "G"),
        ("\\boxed{C}", "C"),
        ("C is correct.", "C"),
        ("Z", None),
        ("\u0131", None),
    ],
)
def test_a_reply_is_read_only_where_it_picks_one_option(reply, expected):
    assert letter(reply) == expected
