"""Answer questions about a few recipes, by running their logical forms."""

import json
from pathlib import Path
from typing import NamedTuple

import spacy
import typer


class Dish(NamedTuple):
    """A recipe in the toy database."""

    name: str
    course: str
    minutes: int
    price: int
    ingredients: tuple[str, ...]


DISHES = [
    Dish("tomato soup", "soup", 25, 4, ("tomatoes", "garlic", "butter")),
    Dish("goulash", "soup", 120, 9, ("beef", "paprika", "garlic")),
    Dish("rice soup", "soup", 30, 3, ("rice", "eggs")),
    Dish("greek salad", "salad", 10, 6, ("tomatoes", "cheese", "olives")),
    Dish("egg salad", "salad", 15, 4, ("eggs", "mustard")),
    Dish("pizza", "main", 50, 7, ("tomatoes", "cheese", "flour")),
    Dish("lasagne", "main", 90, 10, ("tomatoes", "cheese", "milk", "beef")),
    Dish("risotto", "main", 35, 8, ("rice", "butter", "cheese")),
    Dish("pancakes", "dessert", 20, 3, ("eggs", "milk", "flour", "sugar")),
    Dish("cheesecake", "dessert", 75, 8, ("cheese", "eggs", "sugar")),
    Dish("rice pudding", "dessert", 45, 3, ("rice", "milk", "sugar")),
]
SUBSTITUTES = {"butter": "olive oil", "milk": "oat milk", "sugar": "honey", "garlic": "shallots"}

FUNCTIONS = {
    "dishes": lambda course: [d for d in DISHES if course in ("all", d.course)],
    "dish": lambda name: [d for d in DISHES if d.name == name],
    "with": lambda dishes, food: [d for d in dishes if food in d.ingredients],
    "without": lambda dishes, food: [d for d in dishes if food not in d.ingredients],
    "within": lambda dishes, minutes: [d for d in dishes if d.minutes <= minutes],
    "quickest": lambda dishes: sorted(dishes, key=lambda d: d.minutes)[:1],
    "cheapest": lambda dishes: sorted(dishes, key=lambda d: d.price)[:1],
    "count": len,
    "needs": lambda dishes, food: any(food in d.ingredients for d in dishes),
    "ingredients": lambda dishes: [food for d in dishes for food in d.ingredients],
    "minutes": lambda dishes: [d.minutes for d in dishes],
    "substitute": lambda food: SUBSTITUTES.get(food, "nothing"),
}


def format_answer(answer: object) -> str:
    """Format the value of a logical form as text."""
    if isinstance(answer, list):
        return ", ".join(map(format_answer, answer)) or "none"
    return answer.name if isinstance(answer, Dish) else str(answer)


def main(model: Path, questions: Path, threshold: float = 0.5) -> None:
    """Print the form and answer of each question in a JSON Lines file.

    The model abstains where its probability is below the threshold.
    """
    nlp = spacy.load(model, config={"components.ml_semparser.threshold": threshold})
    texts = [json.loads(line)["text"] for line in questions.read_text("utf-8").splitlines()]
    for doc in nlp.pipe(texts):
        print(doc.text)
        if doc._.logical_tree is None:
            print("  I do not know.")
        else:
            print(
                f"  {doc._.logical_form} = {format_answer(doc._.logical_tree.evaluate(FUNCTIONS))}"
            )


if __name__ == "__main__":
    typer.run(main)
