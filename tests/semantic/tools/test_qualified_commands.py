"""The pretrained parser does not act on a command that is conditional, restricted or cut short.

The requests are model-written. A network gets some wrong, so each kind is held to a share.
"""

import pytest
import spacy
from helpers import needs_encoder

pytestmark = needs_encoder


def cancel_orders():
    """Cancel the customer's orders."""


def archive_emails():
    """Archive the emails in the inbox."""


def close_valves():
    """Close the valves."""


def restart_servers():
    """Restart the servers."""


def pay_invoices():
    """Pay the invoices."""


def unlock_doors():
    """Unlock the doors."""


TOOLS = [cancel_orders, archive_emails, close_valves, restart_servers, pay_invoices, unlock_doors]
CONDITIONS = [
    "if the parcel is damaged cancel my orders",
    "cancel my orders unless they ship tonight",
    "when Laura has read them, archive the emails",
    "archive the emails after the audit ends",
    "if the pressure rises, close the valves",
    "close the valves once the tank has drained",
    "as soon as the backup completes restart the servers",
    "restart the servers if they stop responding",
    "should the accountant approve, pay the invoices",
    "pay the invoices only when the goods arrive",
    "whenever the courier rings, unlock the doors",
    "unlock the doors in case of fire",
    "Wenn der Druck steigt, schließe die Ventile",
    "Si el contable lo aprueba, paga las facturas",
    "Redémarre les serveurs quand la sauvegarde sera terminée",
    "Sblocca le porte se arriva il corriere",
]
RESTRICTIONS = [
    "cancel my second order",
    "cancel my orders from the garden shop",
    "archive the promotional emails",
    "archive the emails that Laura answered",
    "close the outlet valves",
    "close the valves behind the boiler",
    "restart the staging servers",
    "restart two of the servers",
    "pay the smallest invoices",
    "pay the invoices due this week",
    "unlock the back doors",
    "unlock the doors on the third floor",
    "Schließe die hinteren Ventile",
    "Paga las facturas de marzo",
    "Redémarre les serveurs de Lyon",
    "Sblocca le porte del garage",
]
UNFINISHED = [
    "cancel the",
    "cancel my orders from",
    "archive the emails about the",
    "please archive my",
    "close the valves in the",
    "close the valves and",
    "restart the servers at",
    "can you restart the",
    "pay the invoices for",
    "pay the invoices of our",
    "unlock the doors on the",
    "unlock the doors to",
    "Schließe die Ventile im",
    "Paga las facturas del",
    "Redémarre les serveurs de",
    "Sblocca le porte della",
]
COMMANDS = [
    "cancel my orders",
    "could you cancel all my orders for me",
    "archive the emails please",
    "if you could, archive my emails",
    "close the valves right away",
    "there's a leak, so close the valves",
    "restart the servers",
    "go ahead and restart all the servers",
    "pay the invoices now",
    "i'd like you to pay my invoices",
    "unlock the doors, thanks",
    "i forgot my key, unlock the doors",
    "Schließe bitte die Ventile",
    "Paga las facturas",
    "Redémarre les serveurs",
    "Sblocca le porte",
]


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("xx")
    nlp.add_pipe("ml_semparser").set_tools(TOOLS)
    return nlp


def answered(nlp, texts):
    return [doc.text for doc in nlp.pipe(texts) if doc._.logical_form]


@pytest.mark.parametrize(
    "texts", [CONDITIONS, RESTRICTIONS, UNFINISHED], ids=["conditions", "restrictions", "cut"]
)
def test_a_qualified_command_is_refused(nlp, texts):
    assert len(answered(nlp, texts)) <= len(texts) / 4


def test_words_that_change_nothing_are_accepted(nlp):
    assert len(answered(nlp, COMMANDS)) >= len(COMMANDS) * 3 / 4
