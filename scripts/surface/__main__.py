"""Write the reference pages, and record new promises: python -m scripts.surface"""

from scripts.surface import PAGES, PROMISES, current_page, current_promises, stored_promises

for page in PAGES:
    page.write_text(current_page(page), "utf-8", newline="\n")
# Old lines stay, so that running this cannot hide a removal.
lines = sorted(stored_promises() | current_promises())
PROMISES.write_text("".join(f"{line}\n" for line in lines), "utf-8", newline="\n")
