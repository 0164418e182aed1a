"""What every page of ours must pass."""

from axe_playwright_python.sync_playwright import Axe

PHONE = {"width": 360, "height": 740}
_OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
_UNFOLD = """() => {
    const closed = [...document.querySelectorAll("details:not([open])")];
    closed.forEach(details => details.open = true);
    return closed;
}"""


def assert_accessible(page):
    """No axe-core violation and no sideways scroll: light at the window's size, then dark on a
    phone, with all that folds unfolded. The page is left as it was."""
    size, unfolded = page.viewport_size, page.evaluate_handle(_UNFOLD)
    for scheme, viewport in (("light", size), ("dark", PHONE)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(viewport)
        found = Axe().run(page)
        assert not found.violations_count, f"{scheme}, {viewport}:\n{found.generate_report()}"
        extra = page.evaluate(_OVERFLOW)
        assert extra <= 0, f"the page is {extra} px too wide for {viewport}"
    unfolded.evaluate("closed => closed.forEach(details => details.open = false)")
    page.emulate_media(color_scheme="null")
    page.set_viewport_size(size)
