from nlgtool.reports.tables import Table, as_latex, as_markdown


def test_names_stay_text_in_markdown_and_latex():
    table = Table(["", "rouge_l"], [["a|b <i>\\x{&", "1.0 ± 0.1"]])
    assert as_markdown(table).splitlines()[2] == r"| a\|b \<i\>\\x{\& | 1.0 ± 0.1 |"
    assert (
        as_latex(table).splitlines()[4]
        == r"a\textbar{}b \textless{}i\textgreater{}\textbackslash{}x\{\& & 1.0 $\pm$ 0.1 \\"
    )
