"""The terms that a model's author wrote into it, in plain words."""

from typing import Any

from karada_plugins.commands.check.report import text

# A label, its field, and the value that VRM gives a field that is left out.
_VRM_1: list[tuple[str, str, Any]] = [
    ("title", "name", None),
    ("authors", "authors", None),
    ("copyright", "copyrightInformation", None),
    ("licence", "licenseUrl", None),
    ("further terms", "otherLicenseUrl", None),
    ("third parties", "thirdPartyLicenses", None),
    ("who may use it", "avatarPermission", "onlyAuthor"),
    ("commercial use", "commercialUsage", "personalNonProfit"),
    ("credit", "creditNotation", "required"),
    ("redistribution", "allowRedistribution", False),
    ("modification", "modification", "prohibited"),
    ("violent use", "allowExcessivelyViolentUsage", False),
    ("sexual use", "allowExcessivelySexualUsage", False),
    ("politics, religion", "allowPoliticalOrReligiousUsage", False),
    ("hateful use", "allowAntisocialOrHateUsage", False),
]
_VRM_0: list[tuple[str, str, Any]] = [
    ("title", "title", None),
    ("authors", "author", None),
    ("licence", "licenseName", None),
    ("further terms", "otherLicenseUrl", None),
    ("further permissions", "otherPermissionUrl", None),
    ("who may use it", "allowedUserName", None),
    ("commercial use", "commercialUssageName", None),  # so spelt in the standard
    ("violent use", "violentUssageName", None),
    ("sexual use", "sexualUssageName", None),
]
_ONLY_AUTHOR, _ONLY_LICENSEES = "only its author", "only those with a separate licence"
_NO_REDISTRIBUTION = "redistribution prohibited"
_WORDS = {
    "true": "allowed",
    "allow": "allowed",
    "false": "not allowed",
    "disallow": "not allowed",
    "prohibited": "not allowed",
    "everyone": "everyone",
    "onlyauthor": _ONLY_AUTHOR,
    "onlyseparatelylicensedperson": _ONLY_LICENSEES,
    "explicitlylicensedperson": _ONLY_LICENSEES,
    "personalnonprofit": "not allowed",
    "personalprofit": "allowed for individuals",
    "corporation": "allowed, also for companies",
    "allowmodification": "allowed, but not passing the result on",
    "allowmodificationredistribution": "allowed",
    "redistribution_prohibited": _NO_REDISTRIBUTION,
}
_FREE_TEXT = ("title", "authors", "copyright")


def terms(meta: dict[str, Any], vrm_1: bool) -> dict[str, str]:
    found = {}
    for label, field, default in _VRM_1 if vrm_1 else _VRM_0:
        if (value := meta.get(field, default)) not in (None, "", []):
            said = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
            found[label] = text(said if label in _FREE_TEXT else _WORDS.get(said.lower(), said))
    return found


def cautions(licence: dict[str, str]) -> list[str]:
    """The terms that showing the model on Karada could break."""
    said = []
    if (who := licence.get("who may use it")) in (_ONLY_AUTHOR, _ONLY_LICENSEES):
        said.append(f"its licence lets {who} use it as an avatar")
    if licence.get("redistribution") == "not allowed" or _NO_REDISTRIBUTION in licence.values():
        said.append("its licence forbids redistribution, and every viewer downloads the file")
    return said
