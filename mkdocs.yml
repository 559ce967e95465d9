site_name: graphcore
strict: true
validation: {anchors: warn, omitted_files: warn}
theme: readthedocs
markdown_extensions: [tables, fenced_code]
hooks: [docs/reference.py]
exclude_docs: "*.py*"
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options: {warn_missing_types: false}
            filters: ["!^_"]
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_bases: false
            show_source: false
            show_signature_annotations: false
nav:
  - index.md
  - Graphs: [graphs.md, files.md, formats.md, operators.md]
  - Analysis: [algorithms.md, programs.md, pictures.md, networkx.md, distributed.md]
  - Queries: [cypher.md, cypher-reference.md, catalog.md, data-sources.md, graph-ddl.md]
  - Change: [live-graphs.md, windows.md, streams.md, sources.md, recovery.md]
  - Reference: [command-line.md, reference.md, mapping.md, benchmarks.md, storage.md]
  - Development: [architecture.md, testing.md]
