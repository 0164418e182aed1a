"""Les données du cours. Le jeu B et les loyers sont fictifs."""

# fmt: off
#: Le jeu B : ((nombre de liens, nombre de mots en majuscules), 1 si le courriel est un spam).
courriels = [
    ((1, 0), 0), ((2, 1), 0), ((0, 2), 0), ((3, 0), 0),
    ((1, 3), 0), ((4, 2), 0), ((2, 5), 0), ((6, 3), 0),
    ((7, 5), 1), ((5, 6), 1), ((8, 4), 1), ((4, 5), 1),
    ((9, 7), 1), ((6, 7), 1), ((3, 2), 1), ((7, 3), 1),
]

#: (surface en m², loyer mensuel en francs).
loyers = [
    (30, 1200), (45, 1550), (50, 1380), (62, 1840),
    (70, 1750), (85, 2350), (95, 2250), (110, 2900),
]
# fmt: on
