import pytest
from printing import RAINFALL, Page, pdf, prose, report

import mddb

TRAIN = "TRAIN house USING page_labels (folds = 0) LABEL ?b.type FROM (SELECT [Block ?b])"
WARNINGS = "SELECT [Warning] RETURN doc.name ORDER BY doc.name"


def manual(seed):
    """Its warning is in small italics, which the shipped labeller has no word for."""
    page = Page().furniture("Manual", seed + 1).heading(f"{seed + 1} Safety")
    for number in range(seed % 3 + 1):
        page.text(prose(seed + number, 4))
    page.left += 40
    page.text(prose(seed, 2).upper()[:120], 9, "italic")
    page.left -= 40
    return pdf([page.text(prose(seed + 9))])


def test_a_correction_changes_the_label_and_the_tree_and_outlives_a_new_analysis(add, ask):
    add(pdf(report()))
    ask('UPDATE (SELECT [Caption ?b]) SET ?b.type = "Heading"')
    for _ in range(2):
        assert ask("SELECT [Caption]") == []
        assert ask('SELECT [Heading ~ "rainfall"] RETURN page') == [(2,)]
        assert ask('SELECT * WITHIN DOCUMENT WHERE TREE({heading AND text ~ "rainfall"})')
        add(pdf([*report(), Page().text(prose(7))]))


def test_corrections_teach_a_new_label_to_other_and_later_documents(db, add, ask):
    for seed in range(4):
        add(manual(seed), f"{seed}.pdf")
    add(pdf(report()), "report.pdf")
    others = 'SELECT [Block ?b] WHERE doc.name = "report.pdf" RETURN page, ?b.id, ?b.type'
    before = sorted(ask(others))
    with pytest.raises(mddb.MddbError, match="no corrected label"):
        ask(TRAIN)
    ask("DEFINE TYPE Warning < TextBlock")
    ask("""UPDATE (SELECT [Block ?b] WHERE ?b.italic = 1 AND ?b.lines > 1 AND doc.name < "2")
        SET ?b.type = "Warning" """)
    ask(TRAIN)
    ask("APPLY house TO (SELECT [Block ?b])")
    assert ask(WARNINGS) == [(f"{seed}.pdf",) for seed in range(4)]
    assert sorted(ask(others)) == before
    assert len(ask("SELECT * WITHIN DOCUMENT WHERE TREE({warning})")) == 4
    assert ask("SELECT [Warning ?b], [Paragraph ?b]") == []
    ask("ATTACH house TO (SELECT [Block ?b])")
    add(manual(4), "4.pdf")
    assert ask(WARNINGS)[-1] == ("4.pdf",)
    ask("RETRACT house")
    assert ask(WARNINGS) == [("0.pdf",), ("1.pdf",)]


def test_applying_leaves_a_correction_alone(add, ask):
    add(pdf(report()))
    ask(TRAIN.replace("(folds", "(pages = all, folds"))
    ask('UPDATE (SELECT [Caption ?b]) SET ?b.type = "Paragraph"')
    ask("APPLY house TO (SELECT [Block ?b])")
    assert ask("SELECT [Caption]") == []


def test_documents_are_classified_by_layout(add, ask):
    def invoice(seed):
        page = Page().text("Invoice", 20, "bold").text("12 Mill Road").text(prose(seed, 1))
        return pdf([page.table(RAINFALL[: 3 + seed % 3])])

    for seed in range(4):
        add(invoice(seed), f"invoice{seed}.pdf")
        add(manual(seed), f"manual{seed}.pdf")
    for kind in "invoice", "manual":
        known = f'doc.name LIKE "{kind}%" AND NOT doc.name LIKE "%3.pdf"'
        ask(f'UPDATE (SELECT * WITHIN DOCUMENT WHERE {known}) SET doc.form = "{kind}"')
    ask("TRAIN form USING layout LABEL doc.form FROM (SELECT * WITHIN DOCUMENT)")
    ask("APPLY form TO (SELECT * WITHIN DOCUMENT)")
    found = ask("SELECT * WITHIN DOCUMENT RETURN doc.name, doc.form")
    assert len(found) == 8 and all(name.startswith(form) for name, form in found)
