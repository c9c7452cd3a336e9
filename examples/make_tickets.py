"""Makes the files of the guide to LLM classifiers. Every ticket and every answer is made up."""

import csv
import json
import random
from pathlib import Path

TOPICS = ["billing", "bug", "account"]
WORDINGS = ["{}", "{}", "{}", "{}.", "**{}**", "Topic: {}", "I would file this under {}."]
NO_ANSWERS = ["I need more details.", "Either billing or account.", "This is not a bug."]
# For each prompt, how often the model picks a wrong topic, and how often it picks none.
PROMPTS = {"old": (0.12, 0.08), "new": (0.07, 0.02)}

folder = Path(__file__).parent
chance = random.Random(0)
tickets = {f"t{number}": chance.choice(TOPICS) for number in range(300)}
with (folder / "tickets.csv").open("w", newline="") as file:
    csv.writer(file, lineterminator="\n").writerows([("custom_id", "label"), *tickets.items()])

for prompt, (wrong, silent) in PROMPTS.items():
    with (folder / f"tickets_{prompt}.jsonl").open("w") as file:
        # A batch API returns its answers in any order.
        for ticket in chance.sample(list(tickets), len(tickets)):
            draw, topic = chance.random(), tickets[ticket]
            if draw < wrong:
                topic = chance.choice([other for other in TOPICS if other != topic])
            answer = chance.choice(WORDINGS).format(topic)
            if draw > 1 - silent:
                answer = chance.choice(NO_ANSWERS)
            body = {"choices": [{"message": {"content": answer}}]}
            print(json.dumps({"custom_id": ticket, "response": {"body": body}}), file=file)
