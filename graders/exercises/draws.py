"""Random data for the exercises: varied in size, sign, scale and repetition."""

from random import Random

Labelled = list[tuple[tuple[float, ...], int]]


def length(random: Random, least: int = 2, most: int = 30) -> int:
    """A number of rows; small ones are the likeliest."""
    return random.randint(least, random.choice([min(least + 4, most), (least + most) // 2, most]))


def column(random: Random, n: int) -> list[float]:
    """`n` values of one style: few or many distinct ones, whole or not, of any sign and size."""
    unit = random.choice([1, 1, 1, 10, 1000])
    low = random.choice([0, 0, 1, -3, -20, 50])
    match random.randrange(6):
        case 0:
            return [unit * (low + random.randrange(3)) for _ in range(n)]
        case 1:
            return [unit * (low + random.randrange(10)) for _ in range(n)]
        case 2:
            return [*random.sample(range(low, low + 5 * n + 5), n)]
        case 3:
            return [low + random.randrange(16) / 4 for _ in range(n)]
        case 4:
            return [round(unit * (low + random.uniform(0, 10)), 2) for _ in range(n)]
        case _:
            return [round(random.uniform(-1, 1), 4) for _ in range(n)]


def labels(random: Random, n: int) -> list[int]:
    """`n` labels 0 or 1, balanced or not."""
    share = random.choice([0.15, 0.35, 0.5, 0.5, 0.65, 0.85])
    return [int(random.random() < share) for _ in range(n)]


def labelled(random: Random, n: int, features: int = 2) -> Labelled:
    """`n` rows whose label is noise, or follows one feature more or less closely."""
    columns = [column(random, n) for _ in range(features)]
    ys = labels(random, n)
    if random.random() < 0.6:
        signal = random.choice(columns)
        cut, above, noise = random.choice(signal), random.randrange(2), random.choice([0, 0.2, 0.4])
        ys = [
            y if random.random() < noise else int((x >= cut) == above)
            for x, y in zip(signal, ys, strict=True)
        ]
    return list(zip(zip(*columns, strict=True), ys, strict=True))
