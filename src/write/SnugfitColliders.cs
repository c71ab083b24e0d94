// Adds the colliders of a snugfit .unity.json file to the selected model.
// Select the model's root in the hierarchy, then choose Tools > snugfit > Add Colliders.

using System;
using System.IO;
using System.Linq;
using UnityEditor;
using UnityEngine;

public static class SnugfitColliders
{
    const string Prefix = "snugfit ";

    [Serializable]
    public class Model { public Part[] parts; }

    [Serializable]
    public class Part
    {
        public string name;
        public int node; // -1 unless the part is a bone
        public Vector3 position; // in the model's space
        public Quaternion rotation;
        public Shape[] colliders;
    }

    [Serializable]
    public class Shape
    {
        public string type;
        public Vector3 position; // in the part's space
        public Quaternion rotation;
        public float radius;
        public float height;
        public Vector3 size;
        public Vector3[] vertices;
        public int[] triangles;
    }

    [MenuItem("Tools/snugfit/Add Colliders")]
    public static void AddToSelection()
    {
        if (Selection.activeTransform == null)
        {
            Debug.LogError("snugfit: select the model's root in the hierarchy first.");
            return;
        }
        string path = EditorUtility.OpenFilePanel("snugfit colliders", "Assets", "json");
        if (path.Length > 0) Add(Selection.activeTransform, JsonUtility.FromJson<Model>(File.ReadAllText(path)));
    }

    // Replaces the colliders of an earlier run.
    public static void Add(Transform root, Model model)
    {
        Transform[] all = root.GetComponentsInChildren<Transform>(true);
        Transform[] earlier = all.Where(t => t != root && t.name.StartsWith(Prefix) && t.GetComponent<Collider>() != null).ToArray();
        float scale = root.lossyScale.x;
        foreach (Part part in model.parts)
        {
            Transform bone = part.node < 0 ? null : all.FirstOrDefault(t => t.name == part.name || t.name == "Node-" + part.node);
            if (part.node >= 0 && bone == null) Debug.LogWarning("snugfit: no bone is called " + part.name + "; its colliders stay on the root.");
            Vector3 origin = bone != null ? bone.position : root.position + root.rotation * (part.position * scale);
            Quaternion turn = bone != null ? bone.rotation : root.rotation * part.rotation;
            foreach (Shape shape in part.colliders)
            {
                // Placed in the world first, so that parenting cancels whatever scale the armature has.
                var child = new GameObject(Prefix + part.name + " " + shape.type);
                child.transform.position = origin + turn * (shape.position * scale);
                child.transform.rotation = turn * shape.rotation;
                child.transform.localScale = Vector3.one * scale;
                child.transform.SetParent(bone != null ? bone : root, true);
                AddCollider(child, shape);
                Undo.RegisterCreatedObjectUndo(child, "Add colliders");
            }
        }
        foreach (Transform old in earlier) Undo.DestroyObjectImmediate(old.gameObject);
    }

    static void AddCollider(GameObject child, Shape shape)
    {
        switch (shape.type)
        {
            case "sphere":
                child.AddComponent<SphereCollider>().radius = shape.radius;
                break;
            case "capsule":
                var capsule = child.AddComponent<CapsuleCollider>();
                capsule.direction = 1; // y
                capsule.radius = shape.radius;
                capsule.height = shape.height;
                break;
            case "box":
                child.AddComponent<BoxCollider>().size = shape.size;
                break;
            case "hull":
                var hull = child.AddComponent<MeshCollider>();
                hull.convex = true;
                hull.sharedMesh = new Mesh { vertices = shape.vertices, triangles = shape.triangles };
                break;
        }
    }
}
