"""The short tags under which a saved model names Candor's own classes, so that code is free to move.

A tag is the name that its class had when it was first stored, and never changes. A class that is not listed here is
stored by its import path, which suits those that `conf/` or the docs name.
"""

# The tags of each module below `candor`. A class that was renamed is listed as Tag=NewName.
_HOMES = {
    "baselines.links.heuristics": "Heuristic LinkBack",
    "baselines.links.recent": "Recent",
    "baselines.links.stack": "BoostedStack",
    "baselines.partial_labels.ecoc": "CodeClassifier",
    "baselines.partial_labels.instance_based": "NeighbourVote SmallestResidual",
    "baselines.partial_labels.linear": "LinearClassifier",
    "baselines.partial_labels.majority": "Constant",
    "baselines.partial_labels.trees": "TreeClassifier",
    "evaluation.uncertainty": "PairScores",
    "graphs.clocks": "Clock",
    "graphs.graph": "FeatureBasis Graph LabelledPairs EdgeSplit",
    "graphs.history": "History",
    "graphs.weights": "Weighting",
    "labels.aggregation.correlated": "PooledVotes Voters",
    "labels.aggregation.majority": "VoteShares",
    "labels.aggregation.weighted_vote": "WeightedVote",
    "labels.correction": "Correction",
    "labels.aggregation.dawid_skene": "Crowd=ConfusionMatrices",
    "labels.aggregation.rules": "Rules RuleOpinions",
    "labels.classical": "Scaled Mixture",
    "labels.calibration": "Temperatures",
    "labels.kernels": "KernelExpansion KernelClassifier",
    "labels.leave_one_out": "LeaveOneOutKernel",
    "labels.likelihood": "Evidence=Likelihood ReorderedVotes",
    "labels.scaling": "Scaling",
    "models.classifiers": "NetworkClassifier InputsClassifier OnPixels Sharpened TunedClassifier",
    "models.labels": "LabelModel Reordered",
    "models.links": "GraphModel",
    "models.saved_network": "SavedNetwork",
    "models.scorers": (
        "FittedNetwork NetworkLinkModel FittedRanker RankedLinkModel RankerAlone DropoutModel EnsembleModel"
    ),
    "networks.anchoring": "AnchorSpec",
    "networks.augmentation": "Augmentation EachPicture",
    "networks.convolutional": "CNN ResNet18",
    "networks.dropout": "Dropout",
    "networks.linear": "Linear",
    "networks.links.decoders": "ProductDecoder ConcatDecoder InnerDecoder",
    "networks.links.encoder_decoder": "EncoderDecoder",
    "networks.links.ncn": "Ncn",
    "networks.links.plus": "PlusNetwork",
    "networks.links.ranker": "RankerNetwork",
    "networks.links.sage": "SageLayer GraphSage",
    "networks.mlp": "MLP GaussianNoise with_input_noise",
    "networks.tuned": "TunedNetwork",
    "ranking.backtests": "OddsCurve Spread",
    "ranking.boosting": "Trees",
    "ranking.calibration": "Uncalibrated Temperature Platt PlattWithSigma Isotonic",
    "ranking.cold_start": "NewcomerRule=ColdRegression Newcomers=ColdStart",
    "ranking.cutoffs": "Odds Forecaster BlendedForecaster",
    "ranking.feature_sets": "FeatureSet",
    "ranking.filters": "GfCfFormula ChebyshevFormula",
    "ranking.heuristics": "LocalFormula ReverseEdge RecencyFormula EaseRule=EaseFormula LowRankRule=LowRankFormula",
    "ranking.linear_stack": "StackModel",
    "ranking.recall": "HeldOutRanks RankCalibration",
    "ranking.recommender": "Recommender",
    "ranking.retrievers": "GraphRetriever FilterRetriever EventRetriever",
    "ranking.shrinkage": "Shrinkage",
    "ranking.top_k": "TopK Recommendations",
    "readers.links.listing": "EdgeOptions",
    "readers.partial_labels.candidate_sets": "Uniform Flip Pair Controlled Coupled Instance",
    "tabular.data": "CandidateRows Reading",
    "tabular.encoders.columns": "EmbeddedColumn",
    "tabular.encoders.pictures": "GreyScale",
    "tabular.encoders.pretrained": "Pretrained",
    "tabular.encoders.sentences": "SentenceSettings",
    "tabular.encoders.tfidf": "Tfidf",
    "tabular.encodings": "NumericColumn TimeColumn CategoricalColumn FeatureEncoding",
    "tabular.node_encodings": "NodeEncoding SideEncodings",
    "tabular.pixels.columns": "PixelEncoding",
    "tabular.pixels.formats": "PictureFormat",
    "tabular.schema": "ColumnRole Schema",
    "tabular.tuning": "Tuning TunableEncoding",
    "tabular.votes": "Votes",
}

PATHS = {
    entry.partition("=")[0]: f"candor.{module}:{entry.rpartition('=')[2]}"
    for module, entries in _HOMES.items()
    for entry in entries.split()
}
TAGS = {path: tag for tag, path in PATHS.items()}
