extends: wiener_lif0.yaml
cluster: {initial_clusters: 32}
