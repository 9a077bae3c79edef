"""Shopify's and WooCommerce's exports, read as one record for each product."""

import csv

import pytest

import nlgtool
from nlgtool import ReadOptions, read_records

WOOCOMMERCE = (
    "ID,Type,SKU,Name,text,Weight (lbs),Sale price,Regular price,Parent,Download 1 name,Download 1 URL,"
    "Attribute 1 name,Attribute 1 value(s),Attribute 1 visible,Attribute 1 global"
)
PRODUCTS = r"""
7,variation,,Cap - S,,,4,6,CAP,,,Size,S,,1
1,variable,CAP,Cap,Soft.\nWarm.,.5,,,,,,Size,"S, M\, long",1,1
2,variable,,Rug,,3,,,,,,Type,"Flat, Deep",1,1
3,"simple, downloadable",MAP,Map,,,,2,,Sheet,a.pdf,,,,
4,variation,,Cap - M,,,,6,CAP,,,Size,"M\, long",,1
5,variation,,Rug - Deep,,5,,90,id:2,,,Type,Deep,,1
6,variation,,Rug - Flat,,,,70,id:2,,,Type,Flat,,1
8,variation,,Mat - Red,,,,9,id:99,,,Tint,Red,,1
"""
HEADER = "Handle,Title,text,Maker,Care,Live,Pick1 What,Pick1 Which,Pick2 What,Pick2 Which,Code,Cost,Picture"


def written(tmp_path, text):
    (path := tmp_path / "a.csv").write_text(text, "utf-8")
    return path


def test_an_option_may_have_a_columns_name_and_a_weight_is_in_grams(tmp_path):
    path = written(
        tmp_path,
        "Handle,Title,Vendor,Option1 Name,Option1 Value,Variant Grams,Variant Weight Unit\n"
        "a,Ab,Om,Vendor,Ash,450,lb\na,,,,Elm,450,lb\nb,Cd,Om,Title,Default Title,,kg\n",
    )
    assert [record.describe() for record in read_records(path)] == [
        "Handle[a], Title[Ab], Vendor[Om], Vendor option[Ash], Vendor option[Elm], Variant Grams[450 g]",
        "Handle[b], Title[Cd], Vendor[Om]",
    ]


def test_variations_join_their_product_wherever_they_stand(tmp_path):
    records = list(
        read_records(written(tmp_path, WOOCOMMERCE + PRODUCTS), ReadOptions(drop_columns=("Type",)))
    )
    assert [record.describe() for record in records] == [
        "SKU[CAP], Name[Cap], Weight (lbs)[0.5 lbs], Regular price[6], Size[S], Size[M, long]",
        "Name[Rug], Type option[Flat], Type option[Deep]",
        "SKU[MAP], Name[Map], Regular price[2], Download 1 name[Sheet], Download 1 URL[a.pdf]",
        "Name[Mat - Red], Regular price[9], Tint[Red]",
    ]
    assert records[0].references == ("Soft.\nWarm.",)


def test_translated_headings_are_no_obstacle(tmp_path):
    header = (
        "ID,Typ,Artikelnummer,Name,text,Gewicht (kg),Angebot,Preis,Übergeordnet,"
        "Download 1 Name,Download 1 URL,Attribut 1 Name,Attribut 1 Wert(e),Attribut 1 Sichtbar,"
        "Attribut 1 Global"
    )
    cap, *others = read_records(written(tmp_path, header + PRODUCTS))
    assert (
        cap.describe().endswith("Gewicht (kg)[0.5 kg], Preis[6], Size[S], Size[M, long]") and len(others) == 3
    )


@pytest.mark.parametrize(
    "table",
    [
        "Option1 Value,Title,Option1 Name,Handle\nS,Ab,Size,a\nM,,,a\n",
        'Attribute 1 value(s),Attribute 1 name,Parent,SKU,Type,ID\n"S, M",Size,,,variable,1.0\n'
        "S,Size,id:1,,variation,2.0\n",
    ],
)
def test_columns_may_stand_in_any_order(table, tmp_path):
    (record,) = read_records(written(tmp_path, table))
    assert record.describe().startswith("Size[S], Size[M], T")


def test_a_table_of_parts_is_no_shop(tmp_path):
    assert len(list(read_records(written(tmp_path, "SKU,Type,Parent\nA,frame,\nB,variation,A\n")))) == 2


def test_only_a_products_own_row_gets_the_result(tmp_path):
    table = "ID,Type,SKU,Parent,text\n2,variation,,A,\n1,variable,A,,A\n3,simple,B,,B\n4,variation,,id:1,\n"
    nlgtool.audit(written(tmp_path, table), out=tmp_path / "b.csv", judge=None)
    rows = csv.DictReader((tmp_path / "b.csv").read_text("utf-8-sig").splitlines())
    assert [bool(row["audit_checks"]) for row in rows] == [False, True, True, False]


def test_a_products_rows_make_one_record(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        f"{HEADER}\n"
        "a,Ab,,Om,,,Weite,S,Farbe,Rot,K1,5,x.jpg\na,,,,,,,M,,Rot,K2,5,\na,,,,,,,,,,,,y.jpg\n"
        "b,Cd,,Om,,,Title,Default Title,,,K3,7,\n"
    )
    assert [record.describe() for record in read_records(path)] == [
        "Handle[a], Title[Ab], Maker[Om], Weite[S], Weite[M], Farbe[Rot], Cost[5]",
        "Handle[b], Title[Cd], Maker[Om], Code[K3], Cost[7]",
    ]
    first, _ = read_records(path, ReadOptions(drop_columns=("Pick1 Which",)))
    assert "Weite" not in first.describe()
