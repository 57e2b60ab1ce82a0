num_base_steps: 1000
denoiser:
  _target_: kimodo.model.twostage_denoiser.TwostageDenoiser
  motion_mask_mode: concat
  motion_rep:
    _target_: kimodo.motion_rep.KimodoMotionRep
    fps: 30
    skeleton:
      _target_: kimodo.skeleton.SOMASkeleton30
  activation: gelu
  norm_first: false
  use_text_mask: false
  input_first_heading_angle: true
  latent_dim: 256
  ff_size: 640
  num_layers: 6
  num_heads: 4
  num_text_tokens_override: 2
  llm_shape:
  - 1
  - 384
text_encoder: all-MiniLM-L6-v2
