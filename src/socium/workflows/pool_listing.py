"""Every pool that a home can use, and what has to be done about those in stores."""

from collections.abc import Iterator

from socium.home.folder import Home
from socium.home.platforms import command_line
from socium.population.fields import ID, PoolInfo
from socium.population.pools import Pools
from socium.population.privacy import hashed_id, privacy_of
from socium.population.restricting import restricted_pools
from socium.population.stored.editions import Offer, Ties, publish_command
from socium.population.stored.reading import Stores
from socium.schema import Record
from socium.workflows.withdrawing.finding import every_node, versions_in


class PoolListing(Record):
    pools: list[PoolInfo]
    restricted: dict[str, int]
    stores: dict[str, str]
    """Where each pool is read that the home does not hold."""
    notes: list[str]


def listing(home: Home) -> PoolListing:
    pools, stores = Pools(home), Stores(home)
    offers, notes = stores.everything()
    own = {name: pools.open(name).info for name in pools.names()}
    read = {offer.name: offer for offer in reversed(offers) if offer.name not in own}
    for name in read.keys() & {*pools.known()}:
        stores.notice(name, read[name])
    for offer in offers:
        if offer.name in own:
            notes += _differences(home, own[offer.name], offer)
        elif offer != read[offer.name]:
            notes.append(f"The store {offer.store} has a pool {offer.name} too.")
        notes += _still_held(home, offer)
    infos = own | {name: offer.edition.pool for name, offer in read.items()}
    cells = {name: offer.edition.privacy.min_cell for name, offer in read.items()}
    return PoolListing(
        pools=[infos[name] for name in sorted(infos)],
        restricted={name: cell for name, cell in cells.items() if cell} | restricted_pools(home),
        stores={name: offer.store for name, offer in read.items()},
        notes=notes,
    )


def _differences(home: Home, info: PoolInfo, offer: Offer) -> Iterator[str]:
    name, store, edition = offer.name, offer.store, offer.edition
    privacy = privacy_of(home, name)
    if edition.id not in Ties(home).of(name).editions.get(store, []):
        left = len({*edition.privacy.withdrawn} - {*privacy.withdrawn})
        yield (
            f"This home uses its own {name}, and not the one that another home published in the "
            f"store {store}. "
            + f"People have withdrawn from that one ({left:,}). " * bool(left)
            + "That one is more restricted. " * (edition.privacy.min_cell > privacy.min_cell)
            + f"To take theirs, run: socium pool fetch {name} --replace"
        )
    elif (edition.pool, edition.privacy) == (info, privacy):
        yield f"{name} is published in the store {store}."
    else:
        stale = (
            "still has people who withdrew from"
            if privacy.withdrawn != edition.privacy.withdrawn
            else "has an earlier state of"
        )
        yield f"The store {store} {stale} {name}. Run: {publish_command(name, store)}"


def _still_held(home: Home, offer: Offer) -> Iterator[str]:
    """A withdrawal in one home cannot reach the studies of another."""
    if not (gone := {*offer.edition.privacy.withdrawn}):
        return
    name, found = offer.name, set[str]()
    for version in versions_in(home, every_node(home)):
        if version.branched_from or version.left_out:
            continue
        if name in (draw := version.whole_draw).drawn_from:
            lead, drawn = draw.id_in(name, ""), version.roster.column(ID).drop_null().unique()
            theirs = (who.removeprefix(lead) for who in drawn.to_pylist() if who.startswith(lead))
            found |= {who for who in theirs if hashed_id(who) in gone}
    if found:
        is_restricted = privacy_of(home, name).min_cell or offer.edition.privacy.min_cell
        ids = "ID (its publisher has their ids)" if is_restricted else command_line(sorted(found))
        yield (
            f"Studies here still hold people who withdrew from {name} in the store {offer.store}. "
            f"Erase them with: socium pool withdraw {name} {ids}"
        )
