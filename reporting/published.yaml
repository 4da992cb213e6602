# Figures as printed in the two papers: [mean, standard deviation], as fractions.
partial_labels:
  citation: "Seo and Huh, On the Power of Deep but Naive Partial Label Learning, ICASSP 2021, Table 1"
  figures:
    dnpl:
      lost: {accuracy: [0.811, 0.037]}
      msrcv2: {accuracy: [0.544, 0.043]}
      soccer: {accuracy: [0.573, 0.014]}
      yahoo: {accuracy: [0.691, 0.009]}
    clpl:
      lost: {accuracy: [0.742, 0.038]}
      msrcv2: {accuracy: [0.413, 0.041]}
      soccer: {accuracy: [0.368, 0.010]}
      yahoo: {accuracy: [0.462, 0.009]}
    cord:
      lost: {accuracy: [0.806, 0.026]}
      msrcv2: {accuracy: [0.474, 0.040]}
      soccer: {accuracy: [0.457, 0.013]}
      yahoo: {accuracy: [0.624, 0.010]}
    ecoc:
      lost: {accuracy: [0.703, 0.052]}
      msrcv2: {accuracy: [0.505, 0.027]}
      soccer: {accuracy: [0.537, 0.020]}
      yahoo: {accuracy: [0.662, 0.010]}
    gm_pll:
      lost: {accuracy: [0.737, 0.043]}
      msrcv2: {accuracy: [0.530, 0.019]}
      soccer: {accuracy: [0.549, 0.009]}
      yahoo: {accuracy: [0.629, 0.007]}
    ipal:
      lost: {accuracy: [0.678, 0.053]}
      msrcv2: {accuracy: [0.529, 0.039]}
      soccer: {accuracy: [0.541, 0.016]}
      yahoo: {accuracy: [0.609, 0.011]}
    pl_blc:
      lost: {accuracy: [0.806, 0.032]}
      msrcv2: {accuracy: [0.536, 0.037]}
      soccer: {accuracy: [0.540, 0.008]}
      yahoo: {accuracy: [0.679, 0.005]}
    pl_le:
      lost: {accuracy: [0.629, 0.056]}
      msrcv2: {accuracy: [0.499, 0.037]}
      soccer: {accuracy: [0.536, 0.020]}
      yahoo: {accuracy: [0.653, 0.006]}
    pl_knn:
      lost: {accuracy: [0.432, 0.051]}
      msrcv2: {accuracy: [0.417, 0.034]}
      soccer: {accuracy: [0.495, 0.018]}
      yahoo: {accuracy: [0.483, 0.011]}
    proden:
      lost: {accuracy: [0.816, 0.035]}
      msrcv2: {accuracy: [0.434, 0.033]}
      soccer: {accuracy: [0.553, 0.056]}
      yahoo: {accuracy: [0.675, 0.007]}
    sdim:
      lost: {accuracy: [0.801, 0.031]}
      msrcv2: {accuracy: [0.520, 0.037]}
      soccer: {accuracy: [0.577, 0.016]}
      yahoo: {accuracy: [0.663, 0.013]}
    sure:
      lost: {accuracy: [0.780, 0.036]}
      msrcv2: {accuracy: [0.481, 0.036]}
      soccer: {accuracy: [0.533, 0.017]}
      yahoo: {accuracy: [0.644, 0.015]}
links:
  citation: "Trivedi, Koutra and Thiagarajan, On Estimating Link Prediction Uncertainty Using Stochastic Centering, Table 2"
  figures:
    eduq_v1:
      citeseer: {aupr: [0.8070, 0.0218], ece: [0.3056, 0.0109]}
      cora: {aupr: [0.8598, 0.0207], ece: [0.2640, 0.0125]}
      pubmed: {aupr: [0.9069, 0.0063], ece: [0.1801, 0.0117]}
    eduq_v2:
      citeseer: {aupr: [0.8548, 0.0076], ece: [0.2833, 0.0075]}
      cora: {aupr: [0.8888, 0.0062], ece: [0.1731, 0.0181]}
      pubmed: {aupr: [0.8701, 0.0016], ece: [0.1538, 0.0059]}
    eduq_v3:
      citeseer: {aupr: [0.8409, 0.0115], ece: [0.2591, 0.0178]}
      cora: {aupr: [0.8886, 0.0042], ece: [0.1554, 0.0060]}
      pubmed: {aupr: [0.8775, 0.0098], ece: [0.1818, 0.0048]}
    vanilla:
      citeseer: {aupr: [0.8236, 0.0115], ece: [0.3002, 0.0062]}
      cora: {aupr: [0.8936, 0.0066], ece: [0.3503, 0.0146]}
      pubmed: {aupr: [0.8897, 0.0091], ece: [0.1980, 0.0035]}
