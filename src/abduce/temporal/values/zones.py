"""Time zones: abbreviations, offsets, IANA names and cities."""

import re
from datetime import timedelta, timezone, tzinfo
from functools import cache, lru_cache
from importlib.resources import files

from abduce.core.errors import InputError, suggest_names

_ABBREVIATION_HOURS = {
    "UTC": 0,
    "GMT": 0,
    "WET": 0,
    "WEST": 1,
    "BST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "MSK": 3,
    "EST": -5,
    "EDT": -4,
    "CST": -6,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "AKST": -9,
    "AKDT": -8,
    "HST": -10,
    "IST": 5.5,
    "SGT": 8,
    "HKT": 8,
    "JST": 9,
    "KST": 9,
    "AWST": 8,
    "ACST": 9.5,
    "AEST": 10,
    "AEDT": 11,
    "NZST": 12,
    "NZDT": 13,
    "SAST": 2,
    "BRT": -3,
}
_REGIONAL_ZONES = {"ET": "America/New_York", "CT": "America/Chicago", "MT": "America/Denver"}
_REGIONAL_ZONES |= {"PT": "America/Los_Angeles"}
# People write these for the civil time of a region all year, although they name its standard or summer time.
_CIVIL_ZONES = {f"{name[0]}{kind}T": zone for name, zone in _REGIONAL_ZONES.items() for kind in "SD"}
_CIVIL_ZONES |= {"GMT": "Europe/London", "BST": "Europe/London", "CET": "Europe/Paris", "CEST": "Europe/Paris"}
_CIVIL_ZONES |= {"EET": "Europe/Athens", "AEST": "Australia/Sydney", "AEDT": "Australia/Sydney"}
_LOCAL_MEANINGS = {("IST", "ie"): 1, ("IST", "il"): 2, ("CST", "cn"): 8, ("CST", "tw"): 8, ("BST", "bd"): 6}
_PLACE_ZONES = {
    "America/New_York": "new york city|nyc|ny|boston|washington|dc|miami|atlanta|philadelphia|east coast",
    "America/Chicago": "dallas|houston|austin|texas",
    "America/Los_Angeles": "la|sf|san francisco|seattle|california|west coast|las vegas",
    "Europe/London": "uk|british|england|scotland|edinburgh|manchester",
    "Europe/Berlin": "german|germany|munich|frankfurt|central european",
    "Europe/Paris": "french|france",
    "Europe/Dublin": "irish|ireland",
    "Europe/Zurich": "swiss|geneva",
    "Europe/Madrid": "barcelona|spain",
    "Europe/Rome": "milan|italy",
    "Asia/Kolkata": "india|indian|delhi|new delhi|mumbai|bangalore|bengaluru",
    "Asia/Shanghai": "china|beijing",
    "Asia/Tokyo": "japan",
    "Asia/Seoul": "korea",
    "Asia/Jerusalem": "israel|tel aviv",
    "Pacific/Auckland": "nz|new zealand|wellington",
    "Pacific/Honolulu": "hawaii",
}
# The last component of these IANA names is a common word, or also names a well-known place in another zone.
_AMBIGUOUS_CITIES = frozenset(
    """act|canary|center|chatham|christmas|cordoba|currie|dawson|easter|jersey|johnston|knox|knox in|la rioja|merida|
    midway|monticello|norfolk|north|oral|petersburg|resolute|reunion|san juan|san luis|south|stanley|victoria|virgin|
    wake|west|yap""".replace("\n    ", "").split("|")
)
_CONTINENTS = ("Africa", "America", "Asia", "Atlantic", "Australia", "Europe", "Indian", "Pacific")

ABBREVIATIONS = (*(name for name in _ABBREVIATION_HOURS if name not in ("WET", "WEST")), *_REGIONAL_ZONES)


@cache
def list_iana_names() -> list[str]:
    """Return the geographic zone names. One file lists them, whereas `zoneinfo` would open every zone's file."""
    names = files("tzdata").joinpath("zones").read_text().split()
    return [name for name in names if "/" in name and name.startswith(_CONTINENTS)]


@cache
def map_places_to_zones() -> dict[str, str]:
    """Return the IANA name of each city or country, by lower-case name."""
    cities = {name.rpartition("/")[2].replace("_", " ").lower(): name for name in list_iana_names()}
    cities = {city: name for city, name in cities.items() if city not in _AMBIGUOUS_CITIES}
    return cities | {place: zone for zone, places in _PLACE_ZONES.items() for place in places.split("|")}


def format_offset(sign: str, hours: int, minutes: int) -> str:
    return f"UTC{sign}{hours:02}:{minutes:02}"


@lru_cache(maxsize=256)
def load_zone(name: str, region: str | None = None) -> tzinfo:
    """Return the zone of an abbreviation, an IANA name or `UTC±HH:MM`. `region` selects the meaning of IST or CST."""
    if name in _ABBREVIATION_HOURS:
        return timezone(timedelta(hours=_LOCAL_MEANINGS.get((name, region or ""), _ABBREVIATION_HOURS[name])))
    if name.startswith("UTC"):
        return timezone(timedelta(hours=int(name[3:6]), minutes=int(name[3] + name[7:])))
    from zoneinfo import ZoneInfo

    return ZoneInfo(_REGIONAL_ZONES.get(name, name))


def list_zone_meanings(name: str, region: str | None = None) -> list[tzinfo]:
    """Return the zone `name`, and the civil time that a writer may mean by it: "EST" in July can be EDT."""
    return [load_zone(name, region), *([load_zone(_CIVIL_ZONES[name])] if name in _CIVIL_ZONES else [])]


def parse_zone(name: str | None, region: str | None = None) -> tzinfo | None:
    """Return the zone that a user names, in any form of `load_zone`. Raise `InputError` if there is no such zone."""
    if name is None:
        return None
    names = [*_ABBREVIATION_HOURS, *_REGIONAL_ZONES, *files("tzdata").joinpath("zones").read_text().split()]
    if name not in names and not re.fullmatch(r"UTC[+-](0\d|1[0-4]):[0-5]\d", name):
        remedy = suggest_names(name, names) or "Give an IANA name such as Europe/Lisbon, or an offset like UTC+01:00."
        raise InputError(f"unknown time zone {name[:40]!r}", remedy=remedy)
    return load_zone(name, region)
