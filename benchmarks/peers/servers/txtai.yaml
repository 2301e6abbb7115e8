# One process with the same three models as Forage. It saves the index, as Forage does.
path: index
writable: true
embeddings:
  content: true
  objects: image
  defaults: false
  indexes:
    abstracts:
      path: sentence-transformers/all-MiniLM-L6-v2
      maxlength: 256
      hybrid: true
      columns: {text: abstracts, object: none}
    sentences:
      path: sentence-transformers/all-MiniLM-L6-v2
      maxlength: 256
      hybrid: true
      columns: {text: sentences, object: none}
    photos:
      method: sentence-transformers
      path: google/siglip2-base-patch16-224
      # As SigLIP was trained. Without the padding its phrases find little.
      encodeargs: {processing_kwargs: {text: {padding: max_length, max_length: 64, truncation: true}}}
      columns: {text: none, object: object}
similarity:
  path: cross-encoder/ms-marco-MiniLM-L6-v2
  crossencode: true
