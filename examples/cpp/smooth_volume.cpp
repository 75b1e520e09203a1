// Reconstructs a scan, smooths the volume in place, and writes it as plain floats.
#include <fstream>
#include <iostream>
#include <strata/strata.hpp>

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "Usage: smooth_volume SCAN OUTPUT\n";
    return 2;
  }
  std::vector<float> projections;
  const strata::Report scan = strata::load_scan(argv[1], projections);

  strata::Settings settings = scan.settings;
  settings["algorithm"] = "cgls";
  settings["iterations"] = 10;
  std::vector<float> volume;
  const strata::Shape shape = strata::reconstruct({projections.data(), scan.shape}, volume, settings).shape;
  strata::filter({volume.data(), shape}, volume, {{"gaussian", 1.0}});

  std::ofstream file(argv[2], std::ios::binary);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.write(reinterpret_cast<const char*>(volume.data()),
             static_cast<std::streamsize>(volume.size() * sizeof(float)));
  file.close();
  std::cout << shape[0] << ' ' << shape[1] << ' ' << shape[2] << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
