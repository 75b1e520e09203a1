#include "tests/support/backends.hpp"

#include "kernels/kokkos/kokkos_backend.hpp"

#ifdef STRATA_HAS_CUDA
#include "kernels/cuda/cuda_backend.hpp"
#endif

namespace strata::testing {

std::unique_ptr<Backend> make_backend(const std::string& name) {
  if (name == "cpu") return make_kokkos_backend();
#ifdef STRATA_HAS_CUDA
  if (find_cuda_devices().count > 0) return std::make_unique<CudaBackend>(0);
#endif
  EXPECT_EQ(std::getenv("STRATA_TEST_REQUIRE_GPU"), nullptr) << "no GPU was found";
  return nullptr;
}

Field BackendTest::upload(Extent extent, const std::vector<float>& values) {
  Field field(backend(), extent);
  backend().copy(field.data(), values.data(), field.size());
  backend().synchronize();
  return field;
}

std::vector<float> BackendTest::download(const Field& field) {
  std::vector<float> values(field.size());
  backend().copy(values.data(), field.data(), field.size());
  backend().synchronize();
  return values;
}

std::vector<float> BackendTest::forward(Operator& projector, const Subproblem& part,
                                        const std::vector<float>& volume) {
  const Field input = upload(part.volume_extent(), volume);
  Field scan(backend(), part.scan_extent());
  fill(backend(), scan, NAN);
  projector.forward(input, scan);
  return download(scan);
}

std::vector<float> BackendTest::back(Operator& projector, const Subproblem& part,
                                     const std::vector<float>& scan) {
  const Field input = upload(part.scan_extent(), scan);
  Field volume(backend(), part.volume_extent());
  fill(backend(), volume, 0);
  projector.back(input, volume, {});
  return download(volume);
}

}  // namespace strata::testing
