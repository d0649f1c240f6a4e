"""Time every feature through each interface, and mddb beside its peers. Prints Markdown."""

from benchmarks.harness.command import main

PARTS = {
    "speed.interfaces": "start_up first_screen",
    "speed.graphs": "importing patterns vrd tenfold",
    "speed.search": "words vectors",
    "speed.pages": "trees layout long_pdf",
    "speed.video": "shots detection default_ingest long_video",
    "speed.learning": "music itemsets",
    "speed.bulk": "workers rescan waiting",
    "speed.jobs": "documents keyframes whole_job",
    "matrix.parts": "matrix_queries matrix_edits matrix_vectors matrix_trees matrix_bulk "
    "matrix_heavy matrix_media matrix_steps matrix_learning",
}

if __name__ == "__main__":
    main("benchmarks", __doc__, PARTS)
