"""Infer a network from simulated cells, score it against the planted one, and write the edges."""

import agrn_bridge as agrn

adata = agrn.datasets.simulate(n_samples=2000, n_genes=300, n_regulators=40)
agrn.tl.infer(adata)
agrn.tl.significance(adata)
print(agrn.get.edges(adata, top=10).to_string(index=False))

scores = agrn.tl.evaluate(adata, adata.uns["gold"], universe="all")
print(f"\nAUPR {scores.aupr:.2f} (a random ranking gets {scores.density:.2f}), AUROC {scores.auroc:.2f}")

edges = agrn.get.edges(adata, max_fdr=0.05)
agrn.io.write_edges(edges, "demo_edges.tsv")
print(f"Wrote the {len(edges):,} edges that pass a 5% false discovery rate to demo_edges.tsv")
