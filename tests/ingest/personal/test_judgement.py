import pytest

from governance_assets.ingest.personal.judgement import Column, judge_table
from governance_assets.ingest.personal.values import looks_like


def categories(table, columns, joined=()):
    """Columns are written as `name` or `name:type`. Only the personal ones are returned."""
    given = [Column(*one.split(":")) for one in columns.split()]
    judged = zip(given, judge_table(table, given, joined), strict=True)
    return {column.name: found.category for column, found in judged if found.is_personal}


@pytest.mark.parametrize(
    ("category", "names"),
    [
        ("name", "first_name CUST_LST_NM Kundenname prénom apellidos"),
        ("email", "email EML_ADDR_TXT contactEmail courriel profile.contact.email"),
        ("phone", "phone_number HM_PHN_NBR Telefonnummer cellulare"),
        ("address", "street ADDR_LN_1 Straße billing_zip"),
        ("birth_date", "dob:date DateOfBirth Geburtsdatum fecha_nacimiento"),
        ("government_id", "ssn passport_no codice_fiscale bsn"),
        ("payment_card", "cc_num cvv Kreditkartennummer"),
        ("financial", "iban salary:decimal"),
        ("location", "user_latitude:float"),
        ("device", "ip_address idfa"),
        ("credential", "password_hash api_key mot_de_passe"),
        ("health", "diagnosis blood_type is_pregnant:boolean"),
        ("special", "religion sexual_orientation"),
        ("government_id", "PSPRT_NBR DRVR_LIC_NBR"),
        ("financial", "Bruttojahresgehalt:decimal annual_salary:decimal"),
        ("phone", "telefono_fijo Phone__c"),
    ],
)
def test_names_in_any_style_and_language(category, names):
    for name in names.split():
        assert categories("t", name) == {name.partition(":")[0]: category}


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        ("users", "email_verified has_phone phone_type password_changed_at email:boolean emails_sent:int"),
        ("product", "name weight:decimal category_name"),
        ("warehouses", "name address city zip phone latitude:float"),
        ("servers", "host_name ip_address"),
        ("daily_usage", "country city users:int"),
        ("ad_performance", "gender age_range city"),
        ("oauth_clients", "name client_id"),
        ("metrics", "num_saved_passwords flag_email employees users_address:int"),
        ("orders", "customer_id:int state store_name customer_segment_name"),
        ("clientes", "tipo_telefono email_verificado"),
        ("pets", "gender birth_date:date"),
        ("repositories", "full_name"),
        ("transfers", "block_number:int from_address"),
    ],
)
def test_what_is_not_personal(table, columns):
    assert categories(table, columns) == {}


@pytest.mark.parametrize(
    ("table", "columns", "expected"),
    [
        ("gifts", "donor owner", {"donor": "name"}),
        ("t", "member member_email", {"member": "name", "member_email": "email"}),
        ("t", "name age:int", {"name": "name", "age": "demographic"}),
        ("t", "gender disability_status", {"gender": "demographic", "disability_status": "health"}),
        ("cards", "number brand", {"number": "payment_card"}),
        ("emails", "address", {"address": "email"}),
        ("emp", "ename", {"ename": "name"}),
        ("hotel_bookings", "city hotel_city", {"city": "address"}),
        ("hospital", "last_name phone", {"last_name": "name", "phone": "phone"}),
    ],
)
def test_names_that_need_their_surroundings(table, columns, expected):
    assert categories(table, columns) == expected


def test_a_number_type_that_several_sorts_of_text_have_is_a_guess_for_empty_columns():
    columns = "email:int address_line_1:int city:int email_id:int emails:int street:decimal"
    assert set(categories("customers", columns)) == {"email", "address_line_1", "city"}
    assert categories("customers", "email:int city:int") == {}
    assert categories("customers", "city:int state:int country:int") == {}


def test_the_table_the_neighbours_and_the_joins_say_whose_a_city_is():
    assert categories("t", "city") == {}
    assert "city" in categories("customers", "city")
    assert "city" in categories("t", "city last_name")
    assert "city" in categories("t", "city", joined=["crm.customers"])


@pytest.mark.parametrize(
    ("name", "description", "category"),
    [
        ("f1", "Free text. Contains PII.", "other"),
        ("f1", "Free text. Contains no PII.", None),
        ("f1", "The phone number of the caller, if any", "phone"),
        ("f1", "The number of phone calls", None),
        ("channel", "Email, post or phone", None),
        ("email", "Whether the user gets e-mail", None),
    ],
)
def test_descriptions(name, description, category):
    [found] = judge_table("t", [Column(name, "text", description)])
    assert (found.category if found.is_personal else None) == category


@pytest.mark.parametrize(
    ("name", "value", "form"),
    [
        ("x", "DE89 3704 0044 0532 0130 00", "iban"),
        ("x", "DE88 3704 0044 0532 0130 00", None),
        ("x", "123-45-6789", "ssn"),
        ("x", "203.0.113.7", "ip"),
        ("version", "102.0.1.7", None),
        ("x", "$2b$12$" + "a" * 53, "secret"),
    ],
)
def test_values(name, value, form):
    assert looks_like(name, [value]) == form
