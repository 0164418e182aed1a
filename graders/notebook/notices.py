"""Repairs, and the causes of a review, worded for the instructor and for the student."""

from msgspec import Struct

# kind: (English, French); {} is the notice's subject.
_WORDS = {
    "renamed": ("graded the file {}", "Le fichier corrigé est `{}`."),
    "bom": (
        "ignored a byte order mark",
        "Une marque d'encodage (BOM) en tête du fichier a été ignorée.",
    ),
    "line-endings": ("converted Windows line endings", "Les fins de ligne ont été converties."),
    "kernel": (
        "ran it with the course's kernel instead of {}",
        "Le notebook a été exécuté avec le noyau du cours, et non avec `{}`.",
    ),
    "unlabelled": (
        "recognised cells that had lost their metadata",
        "Des cellules avaient perdu leurs métadonnées ; elles ont été reconnues à leur contenu.",
    ),
    "restored": (
        "restored the cell {}",
        "La cellule `{}` avait été supprimée ou modifiée ; elle a été rétablie.",
    ),
    "kept": (
        "kept the code typed into the cell {}",
        "Le code que vous aviez ajouté dans la cellule `{}` a été conservé.",
    ),
    "duplicated": (
        "the cell {} was there more than once",
        "La cellule `{}` figurait en plusieurs exemplaires.",
    ),
    "moved": (
        "found the answer to {} in another cell",
        "Votre réponse à `{}` a été retrouvée dans une autre cellule.",
    ),
    "retyped": (
        "put the cell {} back to its type",
        "La cellule `{}` avait changé de type ; elle a retrouvé son type d'origine.",
    ),
    "rejoined": (
        "joined a function that was cut across cells",
        "Une fonction était coupée en plusieurs cellules, qui ont été réunies.",
    ),
    "unmerged": (
        "took a statement out of the code cell with which it was merged",
        "Un énoncé avait été fusionné avec une cellule de code ; il en a été retiré.",
    ),
    "redefined": (
        "{} is defined more than once; the last definition was graded",
        "Vous définissez `{}` plusieurs fois : comme en Python, c'est la dernière définition qui "
        "compte.",
    ),
    "stub-ignored": (
        "ignored a leftover stub of {}",
        "Une version non complétée de `{}` a été ignorée, au profit de votre réponse.",
    ),
    "foreign-cell": (
        "ran the cell {}, from another assignment, as an ordinary cell",
        "La cellule `{}` vient d'un autre devoir ; elle a été traitée comme une cellule ordinaire.",
    ),
    "cell-stopped": (
        "stopped the cell that starts with {} and kept only its definitions",
        "La cellule qui commence par `{}` a dépassé une limite ou arrêté Python ; seules ses "
        "définitions ont été conservées.",
    ),
    "notebook-missing": ("{} was not handed in", "Le notebook `{}` n'a pas été rendu."),
    "bad-timestamp": (
        "the hand-in time {} cannot be read, so no penalty applies",
        "L'heure de remise est illisible ; aucune pénalité de retard n'est appliquée.",
    ),
    # Causes of a review.
    "no-notebook": (
        "no notebook was handed in (found: {})",
        "Votre remise ne contient aucun notebook.",
    ),
    "unreadable": (
        "{} is not a readable notebook: it is cut short, or in another format",
        "Le fichier `{}` est illisible : il est tronqué, ou son format n'est pas reconnu.",
    ),
    "other-assignment": (
        "{} holds no answer to this assignment: it may belong to another one",
        "Le fichier `{}` ne semble pas correspondre à ce devoir.",
    ),
    "work-elsewhere": (
        "the exercises are untouched, but the work may be in {}",
        "Votre notebook n'est pas complété ; votre travail se trouve peut-être dans `{}`.",
    ),
    "several-attempts": (
        "several attempts differ ({}): keep one of them",
        "Votre remise contient plusieurs versions différentes : {}.",
    ),
    "too-large": (
        "the submission is over the limit of {}",
        "Votre remise est trop volumineuse.",
    ),
    "too-many-dead-cells": (
        "more than {} cells hung or killed Python",
        "Plus de {} cellules ont dépassé une limite ou arrêté Python.",
    ),
    "bad-partial-credit": (
        "the test {} gave a score above its maximum",
        "Le test `{}` a produit une note invalide.",
    ),
    "unforeseen": (
        "grading failed with {}",
        "La correction automatique n'a pas pu aboutir.",
    ),
}


class Notice(Struct, frozen=True):
    kind: str
    subject: str = ""

    @property
    def english(self) -> str:
        return _WORDS[self.kind][0].format(self.subject)

    @property
    def french(self) -> str:
        """With code between backticks."""
        return _WORDS[self.kind][1].format(self.subject.replace("`", "'"))


class NeedsReview(Exception):
    """A submission cannot be graded without a human."""

    def __init__(self, kind: str, subject: object = "") -> None:
        self.cause = Notice(kind, str(subject).encode(errors="replace").decode()[:300])
