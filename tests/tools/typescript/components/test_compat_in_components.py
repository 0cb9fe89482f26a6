"""`tcg_compat` places what it finds in a component as that was written."""

from support import compat


def test_built_ins_are_found_in_scripts_and_templates(shop, daemon):
    if not (daemon.vendor / "browser-compat-data").exists():
        compat.put_data(daemon.vendor)
    shop.edit(shop.tag, "const total", "const last = [1].findLast(Boolean);\nconst total")
    shop.edit(shop.tag, '(total, "€")', '([total].toSorted()[0], "€")')
    answer = shop.refused("tcg_compat", targets="node 16")
    uses = [use for finding in answer["findings"] for use in finding["uses"]]
    assert [(use["file"], use["line"], use["character"]) for use in uses] == [
        shop.at(shop.tag, "findLast"),
        shop.at(shop.tag, "toSorted"),
    ]
    assert answer["complete"]
