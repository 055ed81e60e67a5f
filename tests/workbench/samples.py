"""Simulated responses, saved as survey tools save them."""

import csv
import json

import numpy as np
import pandas as pd

AGREE = ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"]
FREQUENCY = ["nie", "selten", "manchmal", "oft", "immer"]
UNKNOWN_LABELS = ["kalt", "frisch", "mild", "warm", "heiss"]


def simulate_answers(n=300, items=5, seed=0):
    """Codes from 0 to 4 on one trait. The second item is reversed."""
    rng = np.random.default_rng(seed)
    latent = 2 * rng.normal(size=(n, 1)) + rng.logistic(size=(n, items))
    codes = np.digitize(latent, [-3, -1.2, 0.4, 2.2])
    codes[:, 1] = 4 - codes[:, 1]
    return codes


def write_qualtrics(path, n=300, second_labels=FREQUENCY):
    """Two grids in words, a check inside the first, a timer under each, and two previews."""
    rng = np.random.default_rng(1)
    preview = np.arange(n) < 2
    columns = {
        ("StartDate", "Start Date"): ["2024-03-01 10:00:00"] * n,
        ("Status", "Response Type"): np.where(preview, "Survey Preview", "IP Address"),
        ("IPAddress", "IP Address"): [f"192.0.2.{i % 250}" for i in range(n)],
        ("Duration (in seconds)", "Duration (in seconds)"): rng.integers(60, 900, n),
        ("Finished", "Finished"): ["True"] * n,
        ("ResponseId", "Response ID"): [f"R_{i:04}" for i in range(n)],
        ("LocationLatitude", "Location Latitude"): rng.uniform(50, 60, n).round(4),
        ("gender", "Your gender"): rng.choice(["Woman", "Man"], n),
    }
    for grid, question, labels in (
        (1, "About your work", AGREE),
        (3, "Wie ist es bei", second_labels),
    ):
        for item, codes in enumerate(simulate_answers(n, seed=grid).T, 1):
            cells = np.array(labels, dtype=object)[codes]
            cells[10 + item] = "Don't know" if grid == 1 else ""
            columns[f"Q{grid}_{item}", f"{question} - statement {item}"] = cells
        if grid == 1:
            wording = f"{question} - To show that you read this, select Strongly disagree"
            columns["Q1_6", wording] = np.where(rng.random(n) < 0.9, AGREE[0], AGREE[3])
        for part in ("First Click", "Last Click", "Page Submit", "Click Count"):
            seconds = rng.lognormal(3.3, 0.4, n).round(0 if "Count" in part else 3)
            columns[f"Q{grid + 1}_{part}", f"Timing - {part}"] = seconds
    names, wording = zip(*columns, strict=True)
    import_ids = [json.dumps({"ImportId": name}) for name in names]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [names, wording, import_ids, *zip(*columns.values(), strict=True)]
        )
    return path


def write_limesurvey(path, n=300):
    """Question codes as headings, answer codes as answers, and timings."""
    rng = np.random.default_rng(2)
    columns = {"id": range(1, n + 1), "submitdate": "2024-03-01 10:00:00", "lastpage": 2}
    for question in ("mood", "work"):
        for item, codes in enumerate(simulate_answers(n, seed=ord(question[0])).T, 1):
            columns[f"{question}[SQ00{item}]"] = [f"AO0{code + 1}" for code in codes]
    columns["interviewtime"] = rng.lognormal(5, 0.3, n).round(2)
    for group, question in enumerate(("mood", "work"), 11):
        columns[f"groupTime{group}"] = rng.lognormal(3.3, 0.4, n).round(2)
        columns[f"{question}Time"] = ""
    pd.DataFrame(columns).to_csv(path, index=False, encoding="utf-8-sig", quoting=csv.QUOTE_ALL)
    return path


def simulate_timed_test(n=300, items=6):
    """Scores and times with no labels."""
    rng = np.random.default_rng(3)
    is_correct = rng.logistic(size=(n, items)) < 1.5 * rng.normal(size=(n, 1))
    seconds = rng.lognormal(3.5 + rng.normal(0, 0.4, (n, 1)), 0.4, (n, items)).round(2)
    columns = {"ID": range(n), "sex": rng.integers(1, 3, n)}
    columns |= {f"y_{j + 1}": is_correct[:, j].astype(int) for j in range(items)}
    return pd.DataFrame(columns | {f"RT_{j + 1}": seconds[:, j] for j in range(items)})
