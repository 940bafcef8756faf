torchrun pretrain_gpt.py --tensor-model-parallel-size 8 --pipeline-model-parallel-size 4
