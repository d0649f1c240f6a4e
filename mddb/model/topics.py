"""The 17 top-level Media Topics of the IPTC (CC BY 4.0), as subtypes of `Topic`."""

from mddb.model.vocabulary import key

TOPICS: dict[str, tuple[str, ...]] = {
    "Arts": ("arts, culture, entertainment and media", "culture"),
    "Justice": ("crime, law and justice", "crime", "law"),
    "Disaster": ("disaster, accident and emergency incident",),
    "Economy": ("economy, business and finance", "business", "finance"),
    "Education": (),
    "Environment": ("environmental issue",),
    "Health": (),
    "HumanInterest": (),
    "Labor": ("labour",),
    "Leisure": ("lifestyle and leisure",),
    "Politics": ("politics and government",),
    "Religion": (),
    "Science": ("science and technology",),
    "Society": ("social issue",),
    "Sport": ("sports",),
    "Conflict": ("conflict, war and peace", "conflicts"),
    "Weather": (),
}
"""In the order of their codes, each with its other names."""

_NAMED = {
    key(name): topic
    for number, (topic, others) in enumerate(TOPICS.items(), 1)
    for name in (topic, f"medtop:{number:02}000000", *others)
}


def topic_of(label: str) -> str | None:
    """The topic that a label names, by its name or its code."""
    return _NAMED.get(key(label))
