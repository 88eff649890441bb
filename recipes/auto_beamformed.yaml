# `auto` on the sum of all the microphones. `diar extract --source beamformer` cuts its clips from that sum.
extends: auto
beamform: delay_and_sum
