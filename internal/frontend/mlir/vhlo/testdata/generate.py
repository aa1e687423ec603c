"""Writes the artifacts in this folder. It needs JAX."""

from pathlib import Path

import jax
import jax.numpy as jnp
from jaxlib.mlir.dialects import stablehlo

HERE = Path(__file__).parent

# These are in versions 0, 1, 3, 4 and 6 of the bytecode, which are all that StableHLO has used.
for version in ["0.9.0", "0.10.0", "0.12.0", "0.14.0", "0.15.0", "1.27.0"]:
    artifact = stablehlo.serialize_portable_artifact_str((HERE / "program.mlir").read_text(), version)
    (HERE / f"program-{version}.mlirbc").write_bytes(artifact)


def shifted_square(x: jax.Array) -> jax.Array:
    mesh = jax.sharding.Mesh(jax.devices()[:1], ("device",))
    whole = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec())
    return jnp.square(jax.lax.with_sharding_constraint(x + jnp.array([1.0, 2.0]), whole))


jax.config.update("jax_traceback_in_locations_limit", 0)  # keeps this machine's paths out
exported = jax.export.export(jax.jit(shifted_square))(jax.ShapeDtypeStruct((2,), jnp.float32))
(HERE / "shifted_square.jax").write_bytes(exported.serialize())
