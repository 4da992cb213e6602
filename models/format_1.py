"""How format 1 compared node features. It stored nothing of that, and worked it out at each prediction."""

from candor.graphs.content import Content
from candor.graphs.graph import FeatureBasis, Graph
from candor.models.saved_network import SavedNetwork
from candor.networks.links.encoder_decoder import EncoderDecoder
from candor.networks.links.ncn import Ncn


def basis_in_format_1(network: SavedNetwork, graph: Graph) -> FeatureBasis | None:
    if graph.features is None or network.architecture in (EncoderDecoder, Ncn):  # they take features as they are
        return None
    content = Content(graph.features)
    topics, directions = content.analysed()
    return FeatureBasis(idf=content.idf, directions=directions, topics=topics)
